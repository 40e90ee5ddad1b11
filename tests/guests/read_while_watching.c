// what: one thread blocks in read while another watches the same buffer fill, and writes to its tail.
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int ends[2];
static volatile char buffer[64];

static void* reader(void* unused) {
  assert(read(ends[0], (char*)buffer, sizeof buffer) == 8);
  return NULL;
}

int main(void) {
  assert(pipe(ends) == 0);
  for (int round = 0; round < 6; round++) {
    pthread_t thread;
    char digits[8];
    long looks = 0;
    buffer[7] = 0;
    assert(read(0, digits, 8) == 8 && pthread_create(&thread, NULL, reader, NULL) == 0);
    usleep(2000);
    buffer[40] = 'A' + round;  // Inside the buffer given to read, but past what will arrive.
    assert(write(ends[1], digits, 8) == 8);
    while (buffer[7] == 0) looks++;
    pthread_join(thread, NULL);
    assert(buffer[40] == 'A' + round);
    printf("%.8s seen after %ld looks\n", (char*)buffer, looks);
  }
}
