// what: a parent tests a flag, and then pauses for its child's signal
// cause: signal
// fails-by: hang
// build: cc -O2 -g -pthread
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t is_ready;

static void note_ready(int number) { is_ready = number; }

int main(void) {
  signal(SIGUSR1, note_ready);
  const pid_t child = fork();
  if (child < 0) return 2;
  if (child == 0) {
    usleep(2000);
    _exit(kill(getppid(), SIGUSR1));
  }
  while (!is_ready) pause();  // BUG: the signal can come between the two
  return waitpid(child, NULL, 0) == child ? 0 : 2;
}
