// what: calls by `int 0x80`, with its 32-bit numbers, and through the vsyscall page.
#include <assert.h>
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static sigjmp_buf unsupported;

static void give_up(int signal) { siglongjmp(unsupported, signal); }

static int legacy_call(int number, long a, long b, long c) {
  __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c) : "memory");
  return number;
}

int main(void) {
  // Either may be turned off in the kernel.
  signal(SIGSEGV, give_up);
  if (sigsetjmp(unsupported, 1) == 0) {
    char* low = mmap(NULL, 4096, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
    for (int i = 0; i < 20; i++) {
      assert(legacy_call(20, 0, 0, 0) == getpid());
      assert(legacy_call(3, 0, (long)low, 2) == 2 && legacy_call(4, 1, (long)low, 2) == 2);
    }
    assert(legacy_call(1000, 0, 0, 0) == -ENOSYS);
  }
  if (sigsetjmp(unsupported, 1) == 0) {
    int (*old_gettimeofday)(struct timeval*, void*) = (void*)0xffffffffff600000;
    time_t (*old_time)(time_t*) = (void*)0xffffffffff600400;
    for (int i = 0; i < 20; i++) {
      struct timeval now;
      assert(old_gettimeofday(&now, NULL) == 0 && now.tv_sec > 0);
      printf("%ld %ld\n", now.tv_usec, old_time(NULL));
    }
  }
}
