// Does a little of everything, and dies of a pointer that it has spoilt itself.
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

struct pair {
  long first, second;
};

__thread int own_number = 11;
unsigned secret;
int counter, handled;
long total;
int* pointer = &counter;
const char* greeting = "hello, replay";

int bump(void) { return ++counter; }
void clear(struct pair* pair) { pair->first = 0; }
double scale(double value, float factor) { return value * factor; }
struct pair make_pair(long first) {
  return (struct pair){first, 2 * first};
}
size_t measure(const char* text) { return strlen(text); }
char* duplicate(const char* text) { return strdup(text); }
char* bump_and_tell(void) {
  static char text[32];
  snprintf(text, sizeof text, "now at number %d", bump());
  return text;
}
int read_pointer(const int* any) { return *any; }

static void handle(int number) {
  handled = number;  // In the handler.
}

static int square(int value) {
  int result = value * value;  // In square.
  return result;
}

static void spoil(void) {
  pointer = (int*)8;  // The write.
}

int main(void) {
  struct pair pair = {1, 2};
  getrandom(&secret, sizeof secret, 0);  // The call.
  printf("secret %u\n", secret);         // After the call.
  fflush(stdout);
  own_number = 12;
  close(-1);
  counter = square(3);  // First square.
  counter += square(4);
  signal(SIGUSR1, handle);  // After the squares.
  signal(SIGRTMAX - 4, handle);
  raise(SIGUSR1);
  raise(SIGRTMAX - 4);
  for (long i = 0; i < 20000; ++i) {
    total += i;  // In the loop.
  }
  spoil();
  return *pointer + (int)pair.first + errno;  // The crash.
}
