// what: a thread blocks in read, readv, msgrcv and the open of a FIFO, while a sibling watches.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/msg.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "sleeper.h"

static int ends[2], queue;
static unsigned long sent[2];

static void choose_values(void) {
  sent[0] = 1 + random_below(99), sent[1] = random_below(1L << 60);
}

static void write_values(void) {
  choose_values();
  assert(write(ends[1], sent, sizeof sent) == sizeof sent);
}

static void in_read(void) {
  assert(read(ends[0], watched, sizeof watched) == sizeof sent && watched[1] == sent[1]);
}

static void in_readv(void) {
  const struct iovec pieces[] = {{&watched[9], 8}, {NULL, 0}, {&watched[2], 32}};
  assert(readv(ends[0], pieces, 3) == sizeof sent);
  assert(watched[9] == sent[0] && watched[2] == sent[1] && watched[3] == 0);
}

static void send_message(void) {
  choose_values();
  assert(msgsnd(queue, sent, 8, 0) == 0);
}

static void in_msgrcv(void) {
  assert(msgrcv(queue, watched, 64, 0, 0) == 8 && memcmp(watched, sent, sizeof sent) == 0);
}

static void open_for_writing(void) {
  ends[1] = open("fifo", O_WRONLY);
  write_values();
  assert(close(ends[1]) == 0);
}

static void in_open(void) {
  ends[0] = open("fifo", O_RDONLY);
  in_read();
  assert(read(ends[0], watched, 1) == 0 && close(ends[0]) == 0);
}

int main(void) {
  assert(pipe(ends) == 0 && mkfifo("fifo", 0600) == 0);
  block_and_wake("read", in_read, write_values);
  block_and_wake("readv", in_readv, write_values);
  block_and_wake("open", in_open, open_for_writing);
  queue = msgget(IPC_PRIVATE, 0600);
  block_and_wake("msgrcv", in_msgrcv, send_message);
  assert(msgctl(queue, IPC_RMID, NULL) == 0 && unlink("fifo") == 0);
}
