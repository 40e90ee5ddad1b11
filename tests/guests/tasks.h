// Starting tasks, and waiting for them. Nothing here assumes how fast a task runs.
#pragma once

#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096, READ_WRITE = PROT_READ | PROT_WRITE };

static inline pthread_t start(void* (*function)(void*), long argument) {
  pthread_t thread;
  // The kernel refuses a new thread while another is in the middle of an exec.
  for (int error; (error = pthread_create(&thread, NULL, function, (void*)argument));) {
    assert(error == EAGAIN);
  }
  return thread;
}

static inline long join(pthread_t thread) {
  void* result;
  assert(pthread_join(thread, &result) == 0);
  return (long)result;
}

static inline pid_t must_fork(void) {
  const pid_t child = fork();
  assert(child >= 0);
  return child;
}

static inline int status_of(pid_t child) {
  int status;
  assert(waitpid(child, &status, __WALL) == child);
  return status;
}

static inline void expect_exit(pid_t child, int code) {
  assert(status_of(child) == W_EXITCODE(code, 0));
}

static inline void expect_death(pid_t child, int number) {
  const int status = status_of(child);
  assert(WIFSIGNALED(status) && WTERMSIG(status) == number);
}

static inline void* shared_page(void) {
  void* page = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert(page != MAP_FAILED);
  return page;
}

// Takes time, and makes no call at which tasks could be switched.
static inline void spin(long steps) {
  for (volatile long step = 0; step < steps; step++) continue;
}

static inline long random_below(long limit) {
  unsigned long value;
  assert(getrandom(&value, sizeof value, 0) == sizeof value);
  return (long)(value % limit);
}

static inline void send_byte(int descriptor) { assert(write(descriptor, "!", 1) == 1); }

static inline void await_byte(int descriptor) {
  char byte;
  assert(read(descriptor, &byte, 1) == 1);
}

// `limit` is a count or the address of a time, as the operation has it.
static inline long futex(volatile void* word, int operation, int value, long limit,
                         volatile void* other, int last) {
  return syscall(SYS_futex, word, operation, value, limit, other, last);
}
