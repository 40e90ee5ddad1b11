// Crashes at one of two places, by the byte that it reads. With an argument it hangs instead.
#include <stdio.h>

static volatile int* volatile nowhere;
static volatile int sink;

__attribute__((noinline)) static void hang(void) {
  for (;;) sink++;
}

int main(int count, char** words) {
  (void)words;
  if (count > 2) sink = 0;
  if (count > 1) hang();
  if (getchar() == '0') {
    nowhere[0] = 1;  // zero
  } else {
    nowhere[9] = 2;  // one
  }
}
