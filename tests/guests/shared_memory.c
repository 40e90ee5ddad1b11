// what: several views of a memfd and of a System V segment stay aliased, and holes cost nothing.
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

int main(void) {
  const int rights = PROT_READ | PROT_WRITE;
  const size_t huge = 1UL << 41;
  int file = memfd_create("hole", 0);
  assert(ftruncate(file, huge) == 0 && pwrite(file, "far", 3, huge / 2) == 3);
  char* whole = mmap(NULL, huge, rights, MAP_SHARED, file, 0);
  char* part = mmap(NULL, 8192, rights, MAP_SHARED, file, huge / 2);
  assert(whole != MAP_FAILED && read(0, part + 3, 20) == 20);
  printf("%s\n", whole + huge / 2);
  char* again = mremap(part, 0, 8192, MREMAP_MAYMOVE);
  assert(madvise(again, 4096, MADV_REMOVE) == 0 && whole[huge / 2] == 0);

  int id = shmget(IPC_PRIVATE, 10000, 0600);
  char* first = shmat(id, NULL, 0);
  assert(first != (char*)-1 && shmctl(id, IPC_RMID, NULL) == 0 && read(0, first + 9000, 20) == 20);
  char* second = shmat(id, NULL, SHM_RDONLY);
  first[9001] = '!';
  assert(shmdt(first) == 0);
  printf("%s at %p\n", second + 9000, (void*)second);

  char* zeros = mmap(NULL, 8192, rights, MAP_SHARED, open("/dev/zero", O_RDWR), 0);
  assert(read(0, zeros + 4090, 20) == 20 && madvise(zeros, 8192, MADV_DONTNEED) == 0);
  printf("%s\n", zeros + 4090);
}
