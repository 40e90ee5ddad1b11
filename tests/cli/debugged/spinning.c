// If each pass of its loop costs a stop, the replay takes far longer than any test waits.
#include <unistd.h>

int main(void) {
  write(STDOUT_FILENO, "spinning\n", 9);
  long total = 0;
  for (long i = 0; i < 30000000; ++i) {
    total += i;  // In the loop.
  }
  return total == 0;
}
