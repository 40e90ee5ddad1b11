// what: one thread, or two at once, end a process whose others spin, sleep, make calls or are being
//       created. Its parent sees how far they got.
// exit: 5
#define _GNU_SOURCE
#include "busy_siblings.h"

static void* end_process(void* round) {
  start_siblings((int)(long)round);
  _exit(5);
}

int main(void) {
  progress = shared_page();
  for (int round = 0; round < 6; round++) {
    const pid_t child = must_fork();
    if (child == 0) {
      if (round >= 2) start(end_process, round);
      if (round == 2 || round == 3) pause();
      end_process((void*)(long)round);
    }
    expect_exit(child, 5);
    print_progress();
  }
  end_process((void*)1);
}
