// Hangs in the way that its argument names.
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static struct Account {
  long balance;
  pthread_mutex_t lock;
} accounts[2];
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static sem_t tickets;
static volatile int sink;

static void* transfer(void* from) {
  struct Account* to = from == accounts ? accounts + 1 : accounts;
  pthread_mutex_lock(&((struct Account*)from)->lock);
  pthread_barrier_wait(&both);
  sink = pthread_mutex_lock(&to->lock);  // deadlock
  return NULL;
}

static void* wait_for(void* what) {
  pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&own);
  if (what == &guard) pthread_mutex_lock(&guard);
  if (what == &table) pthread_rwlock_rdlock(&table);
  if (what == (char*)&table + 1) pthread_rwlock_wrlock(&table);
  if (what == &ready) pthread_cond_wait(&ready, &own);
  if (what == &tickets) sem_wait(&tickets);
  return NULL;
}

static pthread_t start(void* (*function)(void*), void* argument) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 1 << 16);
  pthread_t thread;
  if (pthread_create(&thread, &small, function, argument) != 0) exit(1);
  return thread;
}

static void lock_in_both_orders(int protocol, int robustness) {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setprotocol(&kind, protocol);
  pthread_mutexattr_setrobust(&kind, robustness);
  for (int i = 0; i < 2; ++i) pthread_mutex_init(&accounts[i].lock, &kind);
  pthread_barrier_init(&both, NULL, 2);
  start(transfer, accounts);
  pthread_join(start(transfer, accounts + 1), NULL);
}

static void keep_others_waiting(int more) {
  pthread_mutex_lock(&guard);
  pthread_rwlock_wrlock(&table);
  sem_init(&tickets, 0, 0);
  void* const objects[] = {&guard, &table, (char*)&table + 1, &ready, &tickets};
  for (int i = 0; i < 5; ++i) start(wait_for, objects[i]);
  for (int i = 0; i < more; ++i) start(wait_for, &guard);
  sleep(1000);
}

static void fill_pipe_to_parent(void) {
  static char bytes[1 << 12];
  int ends[2];
  if (pipe(ends) != 0) exit(1);
  if (fork() == 0) {
    while (write(ends[1], bytes, sizeof bytes) > 0) continue;  // full pipe
  }
  wait(NULL);
}

int main(int argc, char** argv) {
  const char* how = argv[1];
  if (strcmp(how, "deadlock") == 0) lock_in_both_orders(PTHREAD_PRIO_NONE, PTHREAD_MUTEX_STALLED);
  if (strcmp(how, "robust") == 0) lock_in_both_orders(PTHREAD_PRIO_NONE, PTHREAD_MUTEX_ROBUST);
  if (strcmp(how, "inherit") == 0) lock_in_both_orders(PTHREAD_PRIO_INHERIT, PTHREAD_MUTEX_STALLED);
  if (strcmp(how, "waits") == 0) keep_others_waiting(argc > 2 ? atoi(argv[2]) : 0);
  if (strcmp(how, "pipe") == 0) fill_pipe_to_parent();
  for (;;) ++sink;  // loop
}
