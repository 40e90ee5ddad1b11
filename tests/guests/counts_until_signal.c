// what: counts until a signal comes, in a register or alone on a page.
// expect: own test
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "timers.h"

static _Alignas(4096) unsigned long page[512];

int main(int argc, char** argv) {
  const char* how = argv[argc - 1];
  unsigned long count = 0;
  arm();
  if (strcmp(how, "register") == 0) {
    __asm__ volatile("1: inc %0; cmpl $0, %1; je 1b" : "+a"(count) : "m"(fired) : "cc");
  } else {
    __asm__ volatile("1: incq %0; cmpl $0, %1; je 1b" : "+m"(page[0]) : "m"(fired) : "cc");
  }
  printf("%lu\n", count + page[0]);
}
