// Asks each allocator for memory, and names the first that fails as it should.
#include <cassert>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <new>

namespace {

void* by_posix_memalign() {
  void* memory = nullptr;
  errno = posix_memalign(&memory, 64, 100);
  return memory;
}

void* by_new() {
  try {
    operator delete(operator new(100));
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
  return &errno;
}

void* by_realloc() {
  static char* kept = nullptr;
  char* moved = static_cast<char*>(std::realloc(kept, 100));
  if (moved == nullptr) {
    assert(kept == nullptr || *kept == 'k');
    return nullptr;
  }
  kept = moved;
  *kept = 'k';
  return kept;
}

void ask(const char* name, void* (*allocate)()) {
  for (int round = 0; round < 3; ++round) {
    errno = 0;
    if (allocate() != nullptr) continue;
    assert(errno == ENOMEM);
    std::fprintf(stderr, "%s\n", name);
    std::_Exit(7);
  }
}

}  // namespace

int main() {
  ask("malloc", [] { return std::malloc(100); });
  ask("calloc", [] { return std::calloc(10, 10); });
  ask("realloc", by_realloc);
  ask("aligned_alloc", [] { return std::aligned_alloc(64, 128); });
  ask("posix_memalign", by_posix_memalign);
  ask("new", by_new);
}
