// what: data crosses a pipe under an interval timer, with full retry loops; never fails
// build: cc -O2 -g -pthread
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

enum { SIZE = 100000 };

static unsigned char sent[SIZE];
static unsigned char received[SIZE + 1];

static void on_tick(int signo) { (void)signo; }

static void* send_all(void* arg) {
  int fd = *(int*)arg;
  size_t done = 0;
  while (done < SIZE) {
    ssize_t n = write(fd, sent + done, SIZE - done);
    if (n < 0 && errno == EINTR) continue;
    if (n < 0) exit(2);
    done += n;
  }
  close(fd);
  return NULL;
}

static size_t receive_all(int fd) {
  size_t done = 0;
  for (;;) {
    ssize_t n = read(fd, received + done, sizeof received - done);
    if (n < 0 && errno == EINTR) continue;
    if (n < 0) exit(2);
    if (n == 0) return done;
    done += n;
  }
}

int main(void) {
  struct sigaction action = {.sa_handler = on_tick};
  struct itimerval every_10ms = {{0, 10000}, {0, 10000}};
  pthread_t sender;
  int fds[2];

  for (size_t i = 0; i < SIZE; i++) sent[i] = i % 251;
  if (pipe(fds) != 0) return 2;
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &every_10ms, NULL);

  pthread_create(&sender, NULL, send_all, &fds[1]);
  size_t size = receive_all(fds[0]);
  pthread_join(sender, NULL);

  return size == SIZE && memcmp(sent, received, SIZE) == 0 ? 0 : 1;
}
