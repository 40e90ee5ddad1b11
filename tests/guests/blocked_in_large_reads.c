// what: calls block whose buffers are too large to divert, or that write to a mapped file. They hold
//       nobody up, lose no byte, and end at a signal or a time-out as they do natively.
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/msg.h>
#include <sys/socket.h>
#include <sys/time.h>

#include "sleeper.h"

enum { READERS = 24, DATAGRAM = 150000, STREAM = 1 << 20, HUGE = 300 << 20, MOMENT_US = 20000 };

static int sockets[READERS][2], ends[2], file, queue;
static char *buffer, *mapped;
static char sent[STREAM];

static void* receive_datagram(void* index) {
  return (void*)recv(sockets[(long)index][0], buffer, HUGE, 0);
}

static void many_at_once(void) {
  pthread_t readers[READERS];
  for (int i = 0; i < READERS; i++) {
    assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, sockets[i]) == 0);
    readers[i] = start(receive_datagram, i);
  }
  usleep(MOMENT_US);
  for (int i = READERS - 1; i >= 0; i--) {
    assert(send(sockets[i][1], sent, DATAGRAM, 0) == DATAGRAM && join(readers[i]) == DATAGRAM);
  }
}

static void* receive_all(void* unused) { return (void*)recv(ends[0], buffer, STREAM, MSG_WAITALL); }

static void in_pieces(void) {
  assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const pthread_t reader = start(receive_all, 0);
  long seen = 0;
  for (int done = 0; done < STREAM; done += STREAM / 8) {
    usleep(3000);
    seen += ((volatile char*)buffer)[done / 2];
    assert(write(ends[1], sent + done, STREAM / 8) == STREAM / 8);
  }
  assert(join(reader) == STREAM && memcmp(buffer, sent, STREAM) == 0);
  dprintf(1, "%ld\n", seen);
}

static void* fail_to_read(void* size) {
  assert(read(ends[0], buffer, (long)size) == -1);
  calls_ended++;
  return (void*)(long)errno;
}

static void do_nothing(int number) {}

static void cut_short(void) {
  assert(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = do_nothing}, NULL) == 0);
  pthread_t reader = start(fail_to_read, HUGE);
  while (calls_ended == 0) usleep(MOMENT_US), pthread_kill(reader, SIGUSR1);
  assert(join(reader) == EINTR);

  const struct timeval limit = {0, MOMENT_US};
  assert(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
  reader = start(fail_to_read, STREAM);
  while (calls_ended == 1) usleep(100);
  assert(join(reader) == EAGAIN);
}

static void* receive_message(void* unused) { return (void*)msgrcv(queue, buffer, HUGE - 8, 0, 0); }

static void without_descriptor(void) {
  const long message[] = {1, 2};
  queue = msgget(IPC_PRIVATE, 0600);
  const pthread_t reader = start(receive_message, 0);
  usleep(MOMENT_US);
  assert(msgsnd(queue, message, 8, 0) == 0 && join(reader) == 8);
  assert(msgctl(queue, IPC_RMID, NULL) == 0);
}

static void in_splice(void) {
  assert(splice(ends[0], NULL, file, &(loff_t){0}, 9, 0) == 1 && mapped[0] == '!');
}

static void fill_pipe(void) { usleep(3000), send_byte(ends[1]); }

int main(void) {
  buffer = mmap(NULL, HUGE, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert(buffer != MAP_FAILED && getrandom(sent, 256, 0) == 256);
  for (int i = 256; i < STREAM; i++) sent[i] = sent[i % 251];
  many_at_once();
  in_pieces();
  cut_short();
  without_descriptor();

  file = memfd_create("mapped", 0);
  assert(ftruncate(file, PAGE) == 0 && pipe(ends) == 0);
  mapped = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0);
  block_and_wake("splice", in_splice, fill_pipe);
}
