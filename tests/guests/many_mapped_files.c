// what: more files stay mapped than the usual limit of descriptors, and others come and go.
#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

int main(void) {
  unsigned long sum = 0, value;
  for (int i = 0; i < 1400; i++) {
    char name[16];
    sprintf(name, "%d", i < 300 ? i % 100 : i);
    int file = open(name, O_RDWR | O_CREAT, 0600);
    assert(getrandom(&value, 8, 0) == 8 && write(file, &value, 8) == 8);
    unsigned long* map = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, file, 0);
    assert(*map == value && close(file) == 0);
    sum = sum * 31 + *map;
    if (i < 300) assert(munmap(map, 4096) == 0);
  }
  printf("sum %lx\n", sum);
}
