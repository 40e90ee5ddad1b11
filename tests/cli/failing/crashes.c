// Crashes in the way that its first argument names. A second one installs a handler.
#include <assert.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct Node {
  long key;
  int value;
};

static struct Node* volatile nothing;
static void (*volatile no_function)(void);
static volatile int zero, sink;
static const char* reaction = "";
static sigjmp_buf recovery;

static inline __attribute__((always_inline)) int value_of(const struct Node* node) {
  return node->value;  // null
}

__attribute__((noinline)) static void look_up(void) {
  sink = value_of(nothing);  // inlined call
}

__attribute__((noinline)) static int descend(int depth);

__attribute__((noinline)) static int step(int depth) { return descend(depth + 1) + sink; }

__attribute__((noinline)) static int descend(int depth) { return zero ? 0 : step(depth) + sink; }

static void handle(int number) {
  if (strcmp(reaction, "recover") == 0) siglongjmp(recovery, 1);
  if (write(STDERR_FILENO, "goodbye\n", 8) < 0 || strcmp(reaction, "exit") == 0) _exit(70);
  signal(number, SIG_DFL);
  if (strcmp(reaction, "abort") == 0) abort();
  if (strcmp(reaction, "raise") == 0) raise(number);
}

static void install_handler(void) {
  static char stack[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  const struct sigaction action = {.sa_handler = handle, .sa_flags = SA_ONSTACK};
  sigaction(SIGSEGV, &action, NULL);
  sigaction(SIGABRT, &action, NULL);
}

static void* spin(void* unused) {
  for (;;) sink = 1;  // spin
  return unused;
}

static int main_thread_sleeps(void) {
  char state = 0;
  FILE* status = fopen("/proc/self/stat", "r");
  if (status == NULL || fscanf(status, "%*d %*s %c", &state) != 1) exit(2);
  fclose(status);
  return state == 'S';
}

static void* crash_later(void* unused) {
  while (!sink || !main_thread_sleeps()) usleep(1000);
  look_up();
  return unused;
}

static void crash_among_threads(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, spin, NULL);
  pthread_create(&thread, NULL, crash_later, NULL);
  pthread_join(thread, NULL);  // join
  sink = 2;
}

static void outlive_child(void) {
  int status = 0;
  if (fork() == 0) look_up();
  wait(&status);
  assert(WIFEXITED(status));
}

int main(int argc, char** argv) {
  const char* how = argv[1];
  if (argc > 2) {
    reaction = argv[2];
    install_handler();
  }
  if (sigsetjmp(recovery, 1) != 0) how = "exit";
  if (strncmp(how, "grep-", 5) == 0 && system("grep -q x /dev/null") != 0) how += 5;

  if (strcmp(how, "null") == 0) look_up();                      // call
  if (strcmp(how, "jump") == 0) no_function();                  // jump
  if (strcmp(how, "divide") == 0) sink = argc / zero;           // divide
  if (strcmp(how, "strlen") == 0) sink = puts((char*)nothing);  // strlen
  if (strcmp(how, "abort") == 0) abort();                       // abort
  assert(strcmp(how, "assert") != 0);                           // assert
  if (strcmp(how, "overflow") == 0) sink = descend(0);          // overflow
  if (strcmp(how, "threads") == 0) crash_among_threads();
  if (strcmp(how, "child") == 0) outlive_child();
  fputs("giving up \033[2J\n", stderr);
  exit(1);  // exit
}
