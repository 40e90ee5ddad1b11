// Makes sqlite3's shell handle signals. Its own handler, for SIGINT, ends a script at the first.
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <ucontext.h>
#include <unistd.h>

static unsigned long history;

static void note(int number, siginfo_t* info, void* context) {
  const greg_t* registers = ((ucontext_t*)context)->uc_mcontext.gregs;
  history =
      history * 31 + number + info->si_value.sival_int + registers[REG_RIP] + registers[REG_RAX];
}

__attribute__((destructor)) static void print_history(void) { printf("%lx\n", history); }

int sqlite3_extension_init(void) {
  const struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO | SA_RESTART};
  const int numbers[] = {SIGUSR1, SIGALRM, SIGRTMIN, SIGRTMIN + 1};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
    sigaction(numbers[i], &action, NULL);
  dprintf(1, "%d waits\n", getpid());
  enum { SQLITE_OK_LOAD_PERMANENTLY = 256 };
  return SQLITE_OK_LOAD_PERMANENTLY;
}
