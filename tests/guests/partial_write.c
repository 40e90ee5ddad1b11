// what: a signal cuts a blocked write short: it returns the count so far, even under SA_RESTART.
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static unsigned char sent[2 << 20], received[2 << 20];

static void on_alarm(int signal) {}

int main(void) {
  int ends[2];
  assert(pipe(ends) == 0 && getrandom(sent, 256, 0) == 256);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
  ualarm(5000, 5000);
  for (int round = 0; round < 6; round++) {
    // What is already in the pipe decides how much of the large write fits.
    ssize_t before = 1 + sent[round] * 100;
    assert(write(ends[1], sent, before) == before);
    ssize_t taken = write(ends[1], sent, sizeof sent);
    assert(taken > 0 && taken < (ssize_t)sizeof sent);
    assert(read(ends[0], received, sizeof received) == before + taken);
    assert(memcmp(received + before, sent, taken) == 0);
    printf("%zd in the pipe, then %zd more\n", before, taken);
  }
  ualarm(0, 0);
}
