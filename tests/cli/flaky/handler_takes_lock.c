// what: a progress timer's handler logs through the same mutex as the code it interrupts
// cause: signal
// fails-by: hang
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

enum { BLOCKS = 20, BLOCK_SIZE = 2000, LOG_SLOTS = 16 };

static pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;
static const char* log_ring[LOG_SLOTS];
static unsigned log_count;

static void log_event(const char* message) {
  pthread_mutex_lock(&log_lock);
  log_ring[log_count++ % LOG_SLOTS] = message;
  pthread_mutex_unlock(&log_lock);
}

static void on_progress_timer(int signo) {
  (void)signo;
  log_event("still working");  // BUG: takes a mutex, which is not async-signal-safe
}

static int is_prime(int n) {
  for (int divisor = 2; divisor * divisor <= n; divisor++) {
    if (n % divisor == 0) return 0;
  }
  return n >= 2;
}

int main(void) {
  struct sigaction action = {.sa_handler = on_progress_timer, .sa_flags = SA_RESTART};
  struct itimerval every_2ms = {{0, 2000}, {0, 2000}};
  int primes = 0;

  log_event("started");
  sigaction(SIGALRM, &action, NULL);
  setitimer(ITIMER_REAL, &every_2ms, NULL);

  for (int block = 0; block < BLOCKS; block++) {
    for (int i = 0; i < BLOCK_SIZE; i++) primes += is_prime(block * BLOCK_SIZE + i);
    log_event("block done");
  }
  signal(SIGALRM, SIG_IGN);

  if (primes != 4203) {
    fprintf(stderr, "found %d primes, last event: %s\n", primes,
            log_ring[(log_count - 1) % LOG_SLOTS]);
    return 1;
  }
  return 0;
}
