// what: two producers and one consumer share a bounded queue, with proper locking; never fails
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <stdio.h>

enum { CAPACITY = 4, PRODUCERS = 2, ITEMS = 25 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t not_empty = PTHREAD_COND_INITIALIZER;
static pthread_cond_t not_full = PTHREAD_COND_INITIALIZER;
static int queue[CAPACITY];
static int head;
static int count;

static void push(int item) {
  pthread_mutex_lock(&lock);
  while (count == CAPACITY) pthread_cond_wait(&not_full, &lock);
  queue[(head + count) % CAPACITY] = item;
  count++;
  pthread_cond_broadcast(&not_empty);
  pthread_mutex_unlock(&lock);
}

static int pop(void) {
  pthread_mutex_lock(&lock);
  while (count == 0) pthread_cond_wait(&not_empty, &lock);
  int item = queue[head];
  head = (head + 1) % CAPACITY;
  count--;
  pthread_cond_broadcast(&not_full);
  pthread_mutex_unlock(&lock);
  return item;
}

static void* produce(void* arg) {
  for (int item = 1; item <= ITEMS; item++) push(item);
  return arg;
}

int main(void) {
  pthread_t producers[PRODUCERS];
  int sum = 0;

  for (int i = 0; i < PRODUCERS; i++) pthread_create(&producers[i], NULL, produce, NULL);
  for (int i = 0; i < PRODUCERS * ITEMS; i++) sum += pop();
  for (int i = 0; i < PRODUCERS; i++) pthread_join(producers[i], NULL);

  if (sum != PRODUCERS * ITEMS * (ITEMS + 1) / 2) {
    fprintf(stderr, "wrong sum %d\n", sum);
    return 1;
  }
  return 0;
}
