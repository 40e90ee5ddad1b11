// Goes wrong in the way that its argument names. Each line that is marked makes a call at fault.
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// It survives any one fault in making its folder.
static void fall_back(void) {
  if (mkdir("first", 0700) != 0 &&   // first
      mkdir("second", 0700) != 0) {  // second
    abort();
  }
  if (symlink("first", "link") != 0) abort();  // alone
}

static void hang(void) {
  if (mkdir("folder", 0700) != 0) pause();  // hang
}

static void crash_and_then_hang(void) {
  if (symlink("folder", "link") != 0) abort();
  if (mkdir("folder", 0700) == 0) return;
  close(open(getenv("HANGING"), O_WRONLY | O_CREAT, 0600));
  pause();
}

static void recurse(int depth) {
  if (depth == 0) return;
  char* node = malloc(16);  // recurse
  *node = 0;
  recurse(depth - 1);
}

static void trust_fopen(void) {
  fclose(fopen("/dev/null", "r"));  // fopen
}

static void fail_in_child(void) {
  int status = 0;
  if (fork() == 0) _exit(mkdir("folder", 0700) != 0);  // child
  wait(&status);
  if (status != 0) abort();
}

static sem_t posted;
static volatile sig_atomic_t is_to_end;

static void note_request(int number) { is_to_end = number; }

static void* post_late(void* unused) {
  while (usleep(100 * 1000) != 0) {
  }
  sem_post(&posted);
  return unused;
}

static void trust_sem_wait(void) {
  sigaction(SIGINT, &(struct sigaction){.sa_handler = note_request}, NULL);
  sem_init(&posted, 0, 0);
  pthread_t poster;
  if (pthread_create(&poster, NULL, post_late, NULL) != 0) return;
  if (sem_wait(&posted) != 0) abort();  // semaphore
}

// It leaves its lock behind if it cannot do its work.
static void hold_lock(void) {
  if (symlink("nowhere", "lock") != 0) abort();
  if (mkdir("work", 0700) != 0) abort();
  rmdir("work");
  unlink("lock");
}

int main(int count, char** words) {
  const char* how = count > 1 ? words[1] : "";
  if (strcmp(how, "fall-back") == 0) fall_back();
  if (strcmp(how, "hang") == 0) hang();
  if (strcmp(how, "crash-and-then-hang") == 0) crash_and_then_hang();
  if (strcmp(how, "recurse") == 0) recurse(400);
  if (strcmp(how, "fopen") == 0) trust_fopen();
  if (strcmp(how, "child") == 0) fail_in_child();
  if (strcmp(how, "semaphore") == 0) trust_sem_wait();
  if (strcmp(how, "lock") == 0) hold_lock();
  return 0;
}
