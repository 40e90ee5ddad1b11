// Prints a line for each source of noise that --steady fixes: its name, and what it gave.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

static void show(const char* name, uint64_t value) { printf("%s %lu\n", name, value); }

static uint64_t random_word(void) {
  uint64_t word = 0;
  if (getrandom(&word, sizeof word, 0) != sizeof word) abort();
  return word;
}

static uint64_t nanoseconds(clockid_t id) {
  struct timespec time;
  if (clock_gettime(id, &time) != 0) abort();
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static uint64_t microseconds(struct timeval time) { return time.tv_sec * 1000000 + time.tv_usec; }

static uint64_t work_in(const struct rusage* usage) {
  return microseconds(usage->ru_utime) + microseconds(usage->ru_stime) + usage->ru_minflt;
}

static void show_random_bytes(void) {
  show("AT_RANDOM", *(const uint64_t*)getauxval(AT_RANDOM));
  uint64_t word = 0;
  for (int round = 0; round < 20; ++round) word ^= random_word();  // Its site gets patched.
  show("getrandom", word);
  if (read(open("/dev/urandom", O_RDONLY), &word, sizeof word) != sizeof word) abort();
  show("read", word);
  const struct iovec halves[] = {{&word, 4}, {(char*)&word + 4, 4}};
  if (readv(open("/dev/random", O_RDONLY), halves, 2) != sizeof word) abort();
  show("readv", word);
  if (fread(&word, sizeof word, 1, fopen("/dev/urandom", "r")) != 1) abort();
  show("fread", word);
}

static void show_clocks(void) {
  show("realtime", nanoseconds(CLOCK_REALTIME));
  show("coarse", nanoseconds(CLOCK_REALTIME_COARSE));
  show("monotonic", nanoseconds(CLOCK_MONOTONIC));
  show("raw", nanoseconds(CLOCK_MONOTONIC_RAW));
  show("boottime", nanoseconds(CLOCK_BOOTTIME));
  show("process_time", nanoseconds(CLOCK_PROCESS_CPUTIME_ID));
  show("thread_time", nanoseconds(CLOCK_THREAD_CPUTIME_ID));
  struct timeval now;
  gettimeofday(&now, NULL);
  show("gettimeofday", microseconds(now));
  syscall(SYS_gettimeofday, &now, NULL);
  show("gettimeofday_by_call", microseconds(now));
  struct tms spent;
  show("times", times(&spent));
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  show("getrusage", work_in(&usage));
  unsigned core = 0;
  show("rdtsc", __rdtsc());
  show("rdtscp", __rdtscp(&core));

  select(0, NULL, NULL, NULL, &(struct timeval){0, 20000});
  show("after_a_sleep", nanoseconds(CLOCK_MONOTONIC));
}

// Natively these may well be the same in all runs of a test.
static void show_slow_clocks(void) {
  show("slow_time", time(NULL));
  struct sysinfo system;
  sysinfo(&system);
  show("slow_uptime", system.uptime);
  show("slow_core", sched_getcpu());
}

static void show_child(const char* name) {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    show(name, random_word());
    exit(0);
  }
  struct rusage usage;
  wait4(child, NULL, 0, &usage);
  printf("%s_", name);
  show("usage", work_in(&usage));
}

int main(void) {
  show_random_bytes();
  show_clocks();
  show_slow_clocks();
  show_child("first_child");
  show_child("second_child");
  const int local = 0;
  show("address_of_stack", (uintptr_t)&local);
  show("address_of_code", (uintptr_t)main);
  show("address_of_heap", (uintptr_t)sbrk(0));
  show("address_of_mapping",
       (uintptr_t)mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  return 0;
}
