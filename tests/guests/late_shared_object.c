// what: processes open the same POSIX shared memory object and the same file, each for itself.
#define _GNU_SOURCE
#include <fcntl.h>

#include "late_sharing.h"

static volatile struct Page* attach(const char* name, int writer) {
  const int is_object = name[0] == '/';
  const int flags = O_RDWR | O_CREAT;
  const int file = is_object ? shm_open(name, flags, 0600) : open(name, flags, 0600);
  assert(ftruncate(file, PAGE) == 0);
  void* page = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0);
  assert(page != MAP_FAILED && close(file) == 0);
  if (writer) assert((is_object ? shm_unlink(name) : unlink(name)) == 0);
  return page;
}

int main(int argc, char** argv) {
  if (argc > 2) return play_role(argv[1], argv[2]);
  char name[64];
  sprintf(name, "/drec-test-%lx", random_below(1L << 62));
  share_late(argv[0], name);
  share_late(argv[0], "page");
}
