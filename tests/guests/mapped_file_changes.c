// what: every way to change a mapped file shows in its shared and its private views.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

enum { SIZE = 4 * 4096 };
static volatile char *shared, *private;
static int early;

static void show(const char* step) {
  unsigned long sum = 0;
  for (off_t i = lseek(early, 0, SEEK_END); i-- > 0;) sum = sum * 31 + shared[i] + 7 * private[i];
  printf("%s: %lx\n", step, sum);
}

int main(void) {
  char line[64];
  assert(read(0, line, 64) == 64);
  int source = open("source", O_RDWR | O_CREAT, 0600), ends[2];
  assert(write(source, line, 64) == 64 && pipe(ends) == 0);

  // Hot, and known as a plain descriptor, before the file is mapped.
  early = open("data", O_RDWR | O_CREAT, 0600);
  for (int i = 0; i < 128; i++) assert(write(early, line, 64) == 64);
  shared = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, early, 0);
  private = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE, early, 0);
  private[5] = '!';
  assert(write(early, line + 1, 60) == 60);
  show("write");

  struct iovec parts[] = {{line + 9, 20}, {line, 7}};
  int appending = open("data", O_WRONLY | O_APPEND);
  assert(pwritev(early, parts, 2, 4090) == 27 && pwrite(appending, line, 30, 0) == 30);
  show("positioned");

  off_t from = 3, to = 5000;
  assert(copy_file_range(source, &from, early, &to, 20, 0) == 20);
  assert(sendfile(early, source, &from, 20) == 20);
  assert(write(ends[1], line, 40) == 40 && splice(ends[0], NULL, early, &to, 40, 0) == 40);
  show("transferred");

  fallocate(early, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 4000, 200);
  show("punched");
  fallocate(early, FALLOC_FL_COLLAPSE_RANGE, 4096, 4096);
  show("collapsed");

  assert(mprotect((void*)shared, SIZE, PROT_READ | PROT_WRITE) == 0);
  shared[4100] = line[2];
  show("stored");
  assert(truncate("data", 4099) == 0 && ftruncate(early, 9000) == 0);
  show("truncated");
  assert(open("data", O_WRONLY | O_TRUNC) >= 0 && write(appending, line, 64) == 64);
  show("replaced");
}
