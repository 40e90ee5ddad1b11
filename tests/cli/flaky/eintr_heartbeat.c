// what: a heartbeat timer interrupts the read that waits for a child's ready byte
// cause: eintr
// fails-by: exit
// build: cc -O2 -g
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t heartbeats;

static void on_heartbeat(int signo) {
  (void)signo;
  heartbeats++;
}

static void run_service(int ready_fd) {
  usleep(1000);  // start-up work
  while (write(ready_fd, "R", 1) < 0) {
    if (errno != EINTR) _exit(1);
  }
  _exit(0);
}

int main(void) {
  struct sigaction action = {.sa_handler = on_heartbeat};
  struct itimerval every_50ms = {{0, 50000}, {0, 50000}};
  int ready[2];

  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &every_50ms, NULL);
  if (pipe(ready) != 0) return 2;

  pid_t service = fork();
  if (service < 0) return 2;
  if (service == 0) run_service(ready[1]);
  close(ready[1]);

  char byte;
  if (read(ready[0], &byte, 1) != 1) {  // BUG: EINTR is taken for a failed start
    perror("service did not start");
    return 1;
  }

  int status;
  while (waitpid(service, &status, 0) < 0) {
    if (errno != EINTR) return 2;
  }
  return byte == 'R' && status == 0 ? 0 : 1;
}
