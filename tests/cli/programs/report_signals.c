// Prints a line for each signal whose number is an argument, and echoes its input until that ends.
// A first argument of "busy" makes it compute in place of waiting. At SIGTSTP it acts as an editor.
#define _GNU_SOURCE
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void stop_whole_job(void) {
  struct sigaction handled;
  sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &handled);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, SIGTSTP);
  // Ample time for a job that stops too early to show it.
  usleep(50000);
  dprintf(1, "terminal restored\n");
  kill(0, SIGTSTP);
  sigprocmask(SIG_UNBLOCK, &only, NULL);
  sigaction(SIGTSTP, &handled, NULL);
}

static void report(int number, siginfo_t* info, void* context) {
  (void)context;
  if (info->si_code == SI_QUEUE) {
    dprintf(1, "<%d: %d from %d>\n", number, info->si_value.sival_int, info->si_pid);
  } else {
    dprintf(1, "<%d>\n", number);
  }
  if (number == SIGTSTP) stop_whole_job();
}

int main(int argc, char** argv) {
  const int busy = argc > 1 && strcmp(argv[1], "busy") == 0;
  struct sigaction action = {.sa_sigaction = report, .sa_flags = SA_SIGINFO | SA_RESTART};
  sigfillset(&action.sa_mask);
  sigset_t handled;
  sigset_t unblocked;
  sigemptyset(&handled);
  for (int i = 1 + busy; i < argc; i++) {
    const int number = (int)strtol(argv[i], NULL, 10);
    sigaction(number, &action, NULL);
    if (!busy) sigaddset(&handled, number);
  }
  sigprocmask(SIG_BLOCK, &handled, &unblocked);

  dprintf(1, "%d waits\n", getpid());
  for (;;) {
    for (volatile int i = 0; busy && i < 10000000; i++) continue;
    struct pollfd input = {.fd = 0, .events = POLLIN};
    if (ppoll(&input, 1, busy ? &(struct timespec){0} : NULL, &unblocked) <= 0) continue;
    char line[100];
    const int size = (int)read(0, line, sizeof line);
    if (size <= 0) return size;
    dprintf(1, "got %.*s", size, line);
  }
}
