// what: MADV_DONTFORK and MADV_WIPEONFORK shape a child and a grandchild, also after the range was
//       moved, until they are taken back.
#define _GNU_SOURCE
#include "tasks.h"

static int is_mapped(void* page) { return msync(page, PAGE, MS_ASYNC) == 0; }

static char* filled_pages(long count, int value) {
  char* pages = mmap(NULL, count * PAGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  assert(pages != MAP_FAILED);
  return memset(pages, value, count * PAGE);
}

int main(void) {
  const char value = (char)(1 + random_below(100));
  char* kept = filled_pages(4, value);
  char* absent = kept + PAGE;
  char* wiped = absent + PAGE;
  char* moved = wiped + PAGE;
  char* unshared = shared_page();
  assert(madvise(absent, PAGE, MADV_DONTFORK) == 0 && madvise(unshared, PAGE, MADV_DONTFORK) == 0);
  assert(madvise(wiped, 2L * PAGE, MADV_WIPEONFORK) == 0);
  assert(madvise(unshared, PAGE, MADV_WIPEONFORK) == -1 && errno == EINVAL);
  moved = mremap(moved, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, filled_pages(1, 0));
  assert(moved != MAP_FAILED && *moved == value);

  pid_t child = must_fork();
  if (child == 0) {
    assert(*kept == value && *wiped == 0 && *moved == 0);
    assert(!is_mapped(absent) && !is_mapped(unshared));
    *wiped = value;
    const pid_t grandchild = must_fork();
    if (grandchild == 0) _exit(*wiped);
    expect_exit(grandchild, 0);
    _exit(*(volatile char*)absent);
  }
  expect_death(child, SIGSEGV);
  assert(*absent == value && *wiped == value);

  assert(madvise(absent, PAGE, MADV_DOFORK) == 0 && madvise(wiped, PAGE, MADV_KEEPONFORK) == 0);
  child = must_fork();
  if (child == 0) _exit(*absent + *wiped + *moved);
  expect_exit(child, 2 * value);
  printf("%d at %p\n", value, (void*)kept);
}
