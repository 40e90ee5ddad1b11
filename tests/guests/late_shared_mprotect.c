// what: processes map a file for reading only, until one makes its mapping writable.
#define _GNU_SOURCE
#include <fcntl.h>

#include "late_sharing.h"

static volatile struct Page* attach(const char* name, int writer) {
  const int file = open(name, writer ? O_RDWR : O_RDONLY);
  volatile struct Page* page = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, file, 0);
  assert(page != MAP_FAILED && close(file) == 0 && page->count == 0);
  if (writer) assert(usleep(1000) == 0 && mprotect((void*)page, PAGE, READ_WRITE) == 0);
  return page;
}

int main(int argc, char** argv) {
  if (argc > 2) return play_role(argv[1], argv[2]);
  const int file = creat("page", 0600);
  assert(ftruncate(file, PAGE) == 0 && close(file) == 0);
  share_late(argv[0], "page");
}
