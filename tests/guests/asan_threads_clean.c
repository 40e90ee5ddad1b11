// what: an AddressSanitizer build with default options exits while threads sleep and spin. The leak
//       check stops them by ptrace, and finds the only pointer to one block in a register.
// build: cc -O1 -g -fsanitize=address
#define _GNU_SOURCE
#include "tasks.h"

static atomic_int holders;

static void* hold_on_stack(void* unused) {
  char* volatile block = malloc(100);
  holders++;
  while (block) pause();
  return NULL;
}

// Overwrites the copies of a pointer that the allocator has left on the stack.
__attribute__((noinline, no_sanitize_address)) static void clear_stack(void) {
  volatile char area[1 << 14];
  for (size_t i = 0; i < sizeof area; i++) area[i] = 0;
}

static void* hold_in_register(void* unused) {
  const unsigned long hidden = ~(unsigned long)malloc(200);
  unsigned long pointer = hidden;
  __asm__ volatile("" : "+r"(pointer));
  clear_stack();
  __asm__ volatile("not %0; lock incl %1; 1: pause; jmp 1b" : "+r"(pointer), "+m"(holders));
  return NULL;
}

static void* allocate_and_free(void* size) {
  char* volatile block = malloc((long)size);
  printf("%ld bytes at %p in %d\n", (long)size, (void*)block, gettid());
  free(block);
  return NULL;
}

int main(void) {
  join(start(allocate_and_free, 1 + random_below(1000)));
  pthread_detach(start(hold_on_stack, 0));
  pthread_detach(start(hold_in_register, 0));
  while (holders < 2) usleep(100);
}
