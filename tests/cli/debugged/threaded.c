// Threads that race for one word, and one that waits for them in a system call.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { kWorkers = 3, kRounds = 4 };

__thread long own_number = -1;
long last_worker = -1;
int visits;
static pthread_barrier_t barrier;
static int wake_up[2];

long get_own_number(void) { return own_number; }

static void visit(long number) {
  __atomic_add_fetch(&visits, 1, __ATOMIC_RELAXED);  // The visit.
  last_worker = number;                              // The race.
}

static void compute(void) {
  for (volatile int i = 0; i < 1000000; ++i) continue;
}

static void* work(void* argument) {
  own_number = (long)argument;
  pthread_barrier_wait(&barrier);
  for (int round = 0; round < kRounds; ++round) {
    visit(own_number);
    compute();
    pthread_barrier_wait(&barrier);
  }
  write(wake_up[1], "", 1);
  return NULL;
}

static void await_a_worker(void) {
  char byte = 0;
  long number = SYS_read;
  __asm__ volatile(".globl the_wait\nthe_wait: syscall"
                   : "+a"(number)
                   : "D"(wake_up[0]), "S"(&byte), "d"(1)
                   : "rcx", "r11", "memory");
}

static void start_workers(pthread_t* workers) {
  for (long i = 0; i < kWorkers; ++i) pthread_create(&workers[i], NULL, work, (void*)(100 + i));
}

int main(void) {
  pthread_t workers[kWorkers];
  pipe(wake_up);
  pthread_barrier_init(&barrier, NULL, kWorkers + 1);
  start_workers(workers);
  for (int round = 0; round < kRounds; ++round) pthread_barrier_wait(&barrier);
  pthread_t closer;
  pthread_create(&closer, NULL, (void* (*)(void*))pthread_barrier_wait, &barrier);
  await_a_worker();
  pthread_join(closer, NULL);  // After the wait.
  for (int i = 0; i < kWorkers; ++i) pthread_join(workers[i], NULL);
  printf("last %ld\n", last_worker);  // After the joins.
  fflush(stdout);
  abort();
}
