// what: threads queue real-time signals for one another and for the group, while they change their
//       masks and exit. Each signal arrives once, and a thread's own arrive in order.
#define _GNU_SOURCE
#include "tasks.h"

enum { THREADS = 3, EACH = 12 };
static pthread_t threads[THREADS];
static pthread_barrier_t barrier;
static _Thread_local volatile int own_count;
static _Thread_local volatile unsigned long steps, history;
static atomic_int group_count;
static sigset_t both;

static void on_signal(int number, siginfo_t* info, void* context) {
  if (number == SIGRTMIN) {
    assert(info->si_int == own_count);
    own_count++;
  } else {
    group_count++;
  }
  history = history * 31 + steps + info->si_int;
}

static void* exchange(void* name) {
  pthread_barrier_wait(&barrier);
  const pthread_t next = threads[((long)name + 1) % THREADS];
  for (int i = 0; i < EACH; i++) {
    pthread_sigmask(i % 3 ? SIG_UNBLOCK : SIG_BLOCK, &both, NULL);
    assert(pthread_sigqueue(next, SIGRTMIN, (union sigval){i}) == 0);
    assert(sigqueue(getpid(), SIGRTMIN + 1, (union sigval){i}) == 0);
    for (int j = 0; j < 10000; j++) steps++;
  }
  while (own_count < EACH) steps++;
  return (void*)history;
}

int main(void) {
  sigaddset(&both, SIGRTMIN);
  sigaddset(&both, SIGRTMIN + 1);
  const struct sigaction action = {
      .sa_sigaction = on_signal, .sa_mask = both, .sa_flags = SA_SIGINFO};
  assert(sigaction(SIGRTMIN, &action, NULL) == 0 && sigaction(SIGRTMIN + 1, &action, NULL) == 0);
  sigprocmask(SIG_BLOCK, &both, NULL);
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++) threads[i] = start(exchange, i);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < THREADS; i++) printf("%lx\n", join(threads[i]));
  sigprocmask(SIG_UNBLOCK, &both, NULL);
  assert(group_count == THREADS * EACH);
}
