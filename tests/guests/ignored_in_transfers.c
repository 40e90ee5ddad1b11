// what: ignored signals cut no transfer short, and make none wait for more than it would.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

#include "timers.h"

enum { SIZE = 1 << 20, PART = 100000, PIECES = 1000 };
static char sent[SIZE], received[SIZE];
static struct iovec pieces[PIECES];

static struct iovec* split(char* bytes, size_t size) {
  for (int i = 0; i < PIECES; i++)
    pieces[i] = (struct iovec){bytes + size / PIECES * i, size / PIECES};
  return pieces;
}

static void fill_from_devices(void) {
  const int zero = open("/dev/zero", O_RDONLY), random = open("/dev/urandom", O_RDONLY);
  assert(getrandom(sent, SIZE, 0) == SIZE);
  assert(read(random, received, SIZE) == SIZE && read(zero, received, SIZE) == SIZE);
  assert(received[0] == 0 && memcmp(received, received + 1, SIZE - 1) == 0);
  assert(readv(random, split(received, 1000000), PIECES) == 1000000);
}

static void copy_between_files(void) {
  const int from = memfd_create("from", 0), to = memfd_create("to", 0);
  off_t offset = 0;
  assert(write(from, sent, SIZE) == SIZE);
  assert(sendfile(to, from, &offset, SIZE + 1) == SIZE && offset == SIZE);
  assert(pread(to, received, SIZE, 0) == SIZE && memcmp(sent, received, SIZE) == 0);
}

// The receiver's small window makes the bytes trickle in while it waits.
static void receive_all(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  const int listener = socket(AF_INET, SOCK_STREAM, 0), sender = socket(AF_INET, SOCK_STREAM, 0);
  assert(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &(int){2048}, sizeof(int)) == 0);
  assert(setsockopt(sender, SOL_SOCKET, SO_SNDBUF, &(int){2 * PART}, sizeof(int)) == 0);
  assert(bind(listener, &address, size) == 0 && listen(listener, 1) == 0);
  assert(getsockname(listener, &address, &size) == 0 && connect(sender, &address, size) == 0);
  const int receiver = accept(listener, NULL, NULL);
  for (long i = 0; i < 10; i++) {
    struct msghdr message = {.msg_iov = split(received, PART), .msg_iovlen = PIECES};
    assert(write(sender, sent + i * PART, PART) == PART);
    assert((i % 2 ? recv(receiver, received, PART, MSG_WAITALL)
                  : recvmsg(receiver, &message, MSG_WAITALL)) == PART);
    assert(memcmp(sent + i * PART, received, PART) == 0);
  }
}

// Nobody else would feed or drain these, so a call that went on would never return.
static void stay_short(void) {
  int ends[2], datagrams[2], stream[2];
  const int file = memfd_create("file", 0);
  assert(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, datagrams) == 0);
  assert(socketpair(AF_UNIX, SOCK_STREAM, 0, stream) == 0 && write(file, sent, SIZE) == SIZE);
  for (int i = 0; i < 25; i++) {
    const ssize_t fitting = sendfile(ends[1], file, &(off_t){0}, SIZE);
    assert(fitting > 0 && splice(ends[0], NULL, stream[1], NULL, SIZE, 0) == fitting);
    assert(read(stream[0], received, SIZE) == fitting);
    assert(write(ends[1], sent, 4000) == 4000 && read(ends[0], received, SIZE) == 4000);
    assert(write(datagrams[1], sent, 4000) == 4000);
    assert(recv(datagrams[0], received, SIZE, MSG_WAITALL) == 4000);
  }
}

int main(void) {
  send_every(SIGURG, MILLISECOND / 4);
  fill_from_devices();
  copy_between_files();
  receive_all();
  stay_short();
  assert(write(1, sent, SIZE) == SIZE && writev(2, split(sent, 1000000), PIECES) == 1000000);
}
