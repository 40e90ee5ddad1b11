// Does what the sanitizer that its argument names reports.
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int largest = INT_MAX, four = 4;
static int* volatile nothing;
int shared;

static void* race(void* unused) {
  return ++shared > 0 ? unused : NULL;  // thread
}

__attribute__((noinline)) static void leak(void) {
  for (int i = 0; i < 10; ++i) nothing = malloc(8);  // leak
}

int main(int argc, char** argv) {
  const char* how = argc > 1 ? argv[1] : "";
  int* numbers = calloc(4, sizeof(int));
  if (strcmp(how, "address") == 0) shared = numbers[four];               // address
  if (strcmp(how, "memset") == 0) memset(numbers, 1, 5 * (size_t)four);  // memset
  if (strcmp(how, "null") == 0) shared = *nothing;                       // null
  if (strcmp(how, "undefined") == 0) shared = largest + four;            // undefined
  if (strcmp(how, "leak") == 0) leak();
  if (strcmp(how, "thread") == 0) {
    pthread_t threads[2];
    for (int i = 0; i < 2; ++i) pthread_create(&threads[i], NULL, race, NULL);
    for (int i = 0; i < 2; ++i) pthread_join(threads[i], NULL);
  }
  shared = numbers[0];
  free(numbers);
  for (int i = 0; i < 100; ++i) getppid();
  return 0;
}
