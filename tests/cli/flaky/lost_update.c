// what: two workers add to a shared total through a locked getter and a locked setter
// cause: schedule
// fails-by: exit
// build: cc -O2 -g -pthread
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t stats_lock = PTHREAD_MUTEX_INITIALIZER;
static long total_words;

static long get_total(void) {
  pthread_mutex_lock(&stats_lock);
  long value = total_words;
  pthread_mutex_unlock(&stats_lock);
  return value;
}

static void set_total(long value) {
  pthread_mutex_lock(&stats_lock);
  total_words = value;
  pthread_mutex_unlock(&stats_lock);
}

static void* count_words(void* arg) {
  long words = 1;
  for (const char* p = arg; *p != '\0'; p++) {
    if (*p == ' ') words++;
  }
  set_total(get_total() + words);  // BUG: the lock is dropped between the read and the write
  return NULL;
}

int main(void) {
  char* documents[] = {"the quick brown fox", "jumps over the lazy dog"};
  pthread_t workers[2];

  for (int i = 0; i < 2; i++) pthread_create(&workers[i], NULL, count_words, documents[i]);
  for (int i = 0; i < 2; i++) pthread_join(workers[i], NULL);

  if (get_total() != 9) {
    fprintf(stderr, "expected 9 words, counted %ld\n", get_total());
    return 1;
  }
  return 0;
}
