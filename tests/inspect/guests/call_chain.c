// Stops with a signal below main(), outer() and inlined(), in the way that its argument names.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define FRAME __attribute__((noinline))
#define NO_TAIL_CALL() __asm__ volatile("")

typedef void Function(void);

static Function* generate(const char* code, size_t size) {
  void* page = mmap(0, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  return (Function*)memcpy(page, code, size);
}

FRAME void trap(void) { __builtin_trap(); }

FRAME void handler(int number) {
  (void)number;
  trap();
}

FRAME void recurse(int depth) {
  if (depth == 0) raise(SIGILL);
  if (depth > 0) recurse(depth - 1);
  NO_TAIL_CALL();
}

static void handle_on_other_stack(int number) {
  static char stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, 0);
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, 0);
}

static int compare(const void* left, const void* right) {
  raise(SIGILL);
  return left != right;
}

FRAME void inner(const char* how) {
  handle_on_other_stack(SIGUSR1);
  handle_on_other_stack(SIGSEGV);
  Function* volatile null = 0;
  char pair[2] = {0};
  if (!strcmp(how, "trap")) __asm__ volatile("ud2");
  if (!strcmp(how, "abort")) abort();
  if (!strcmp(how, "callback")) qsort(pair, 2, 1, compare);
  if (!strcmp(how, "signal")) raise(SIGUSR1);
  if (!strcmp(how, "null")) null();
  if (!strcmp(how, "recursion")) recurse(1000);
  // ud2
  if (!strcmp(how, "generated-leaf")) generate("\x0f\x0b", 2)();
  // push %rbp; mov %rsp,%rbp; push $0; ud2
  if (!strcmp(how, "generated-frame")) generate("\x55\x48\x89\xe5\x6a\x00\x0f\x0b", 8)();
  NO_TAIL_CALL();
}

static inline __attribute__((always_inline)) void inlined(const char* how) {
  inner(how);  // The call of inner.
  NO_TAIL_CALL();
}

FRAME void outer(const char* how) {
  inlined(how);  // The call of inlined.
  NO_TAIL_CALL();
}

int main(int count, char** arguments) {
  outer(arguments[count - 1]);  // The call of outer.
  return 0;
}
