// What processes and threads cost.
//
//   spawn N    forks, runs /bin/true and waits for it, N times
//   switch N   two threads wake each other in turn, N times in all
//   busy N     two threads compute N steps each, and share nothing
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static long count;
static sem_t turns[2];

static int spawn(void) {
  for (long i = 0; i < count; i++) {
    const pid_t child = fork();
    if (child == 0) _exit(execl("/bin/true", "true", (char*)NULL));
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0) return 1;
  }
  return 0;
}

static void* take_turns(void* name) {
  const long self = (long)name;
  for (long i = 0; i < count / 2; i++) {
    sem_wait(&turns[self]);
    sem_post(&turns[1 - self]);
  }
  return NULL;
}

static void* compute(void* name) {
  unsigned long value = (unsigned long)name;
  for (long i = 0; i < count; i++) value = value * value + (unsigned long)i;
  return (void*)value;
}

static int in_two_threads(void* (*work)(void*)) {
  pthread_t other;
  void* theirs = NULL;
  if (sem_init(&turns[0], 0, 1) != 0 || sem_init(&turns[1], 0, 0) != 0) return 1;
  if (pthread_create(&other, NULL, work, (void*)1) != 0) return 1;
  void* mine = work(NULL);
  if (pthread_join(other, &theirs) != 0) return 1;
  printf("%p %p\n", mine, theirs);
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  count = strtol(argv[2], NULL, 10);
  if (strcmp(argv[1], "spawn") == 0) return spawn();
  if (strcmp(argv[1], "switch") == 0) return in_two_threads(take_turns);
  if (strcmp(argv[1], "busy") == 0) return in_two_threads(compute);
  return 2;
}
