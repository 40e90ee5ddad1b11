// Prints what its first argument asks for, which is mostly noise.
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static long draw(void) {
  long number = 0;
  return getrandom(&number, sizeof number, 0) < 0 ? 0 : number;
}

// Differs from run to run, by a way that drec knows nothing of.
static long count_runs(void) {
  FILE* file = fopen("runs", "a");
  fputc('.', file);
  const long runs = ftell(file);
  fclose(file);
  return runs;
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  const char* what = argv[1];
  if (strcmp(what, "steady") == 0) printf("%ld %ld %ld\n", time(NULL), clock(), draw());
  if (strcmp(what, "pid") == 0) printf("[%d]\n", getpid());
  if (strcmp(what, "address") == 0) printf("%p\n", (void*)argv[0]);
  if (strcmp(what, "path") == 0) printf("see %s --help\n", argv[0]);
  if (strcmp(what, "message") == 0) warnx("no");
  if (strcmp(what, "word") == 0) puts(strrchr(argv[0], '/') + 1);
  if (strcmp(what, "runs") == 0) printf("%ld\n", count_runs());
  return 0;
}
