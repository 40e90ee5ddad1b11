// what: one word is written by a store, a string instruction, a call, another thread, another process
// and a signal's frame, with long loops in between whose registers repeat.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "tasks.h"

enum { STACK_SIZE = 65536, PASSES = 3000000 };

static volatile unsigned long* word;
static unsigned long counter;

// Its only state is in memory. A step of 256 leaves the parity and half-carry flags alone.
extern const char in_loop[];
__attribute__((noinline)) static void count_on(void) {
  static unsigned long limit;
  limit += PASSES * 256UL;
  __asm__ volatile("in_loop: addq $256, %0; cmp %1, %0; jne in_loop" : "+m"(counter) : "r"(limit));
}

static void* write_five(void* unused) {
  *word = 5;
  return NULL;
}

static void ignore(int signal) {}

int main(void) {
  char* stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  word = (void*)(stack + STACK_SIZE - 1024);
  dprintf(1, "%p %p %p\n", (void*)word, (void*)&counter, (void*)in_loop);
  *word = 1;
  count_on();

  unsigned long* to = (unsigned long*)word - 40;
  unsigned long rounds = 80;
  __asm__ volatile("rep stosq" : "+D"(to), "+c"(rounds) : "a"(2UL) : "memory");

  // The site is hot by the time that it writes the word, and the runtime replays it.
  int ends[2];
  assert(pipe(ends) == 0);
  for (unsigned long round = 0, other = 0; round < 40; round++) {
    assert(write(ends[1], &(unsigned long){3}, 8) == 8);
    assert(read(ends[0], round == 30 ? (void*)word : &other, 8) == 8);
  }

  const pid_t child = must_fork();
  if (child == 0) _exit((*word = 4) != 4);
  expect_exit(child, 0);

  pthread_t thread;
  assert(pthread_create(&thread, NULL, write_five, NULL) == 0 && pthread_join(thread, NULL) == 0);
  count_on();

  assert(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL) == 0);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = ignore, .sa_flags = SA_ONSTACK}, NULL);
  raise(SIGUSR1);
  count_on();
  return 0;
}
