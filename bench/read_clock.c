// Reads the clock three million times, by system call ("raw") or through the vDSO.
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const int raw = argc > 1 && strcmp(argv[1], "raw") == 0;
  long sum = 0;
  for (int i = 0; i < 3000000; i++) {
    struct timespec now;
    const long failed = raw ? syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now)
                            : clock_gettime(CLOCK_MONOTONIC, &now);
    if (failed) return 1;
    sum += now.tv_nsec;
  }
  printf("%ld\n", sum);
  return 0;
}
