// Counts on all that POSIX promises, and on no more. It aborts if a promise is broken, and exits
// with 3 on an error that is allowed.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

enum { kLarge = 5 * PIPE_BUF };
static unsigned char pattern[kLarge];

static long allowed(long result) {
  if (result < 0) _exit(3);
  return result;
}

#define RETRIED(call) allowed(TEMP_FAILURE_RETRY(call))

static void return_at_once(int number) { (void)number; }
static void end_program(int number) { _exit(128 + number); }

static void handle(int number, void (*handler)(int), int flags) {
  sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL);
}

static void no_handler_allows_eintr(void) {
  handle(SIGUSR1, return_at_once, SA_RESTART);
  handle(SIGTERM, end_program, 0);
  handle(SIGSEGV, return_at_once, 0);
  handle(SIGUSR2, return_at_once, 0);
  sigset_t blocked;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR2);
  sigprocmask(SIG_BLOCK, &blocked, NULL);

  int ends[2];
  allowed(pipe(ends));
  char byte = 0;
  assert(write(ends[1], &byte, 1) == 1 && read(ends[0], &byte, 1) == 1);
  handle(SIGSEGV, SIG_DFL, 0);
  sigprocmask(SIG_UNBLOCK, &blocked, NULL);
}

static void messages_stay_whole(int from, int to, size_t size) {
  unsigned char message[PIPE_BUF];
  assert(RETRIED(write(to, pattern, size)) == (long)size);
  assert(RETRIED(read(from, message, sizeof message)) == (long)size);
}

static void what_cannot_wait_is_not_interrupted(void) {
  int ends[2];
  allowed(pipe2(ends, O_NONBLOCK));
  char byte = 0;
  assert(read(ends[0], &byte, 1) < 0 && errno == EAGAIN);
  assert(write(ends[1], pattern, kLarge) >= PIPE_BUF);
}

enum Hint { kEdge, kPeek, kCount };

static void what_has_arrived_is_read_whole(enum Hint hint) {
  int ends[2];
  allowed(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
  char text[8];
  int count = (int)allowed(write(ends[1], pattern, sizeof text));
  if (hint == kPeek) count = (int)allowed(recv(ends[0], text, sizeof text, MSG_PEEK));
  if (hint == kCount) allowed(ioctl(ends[0], FIONREAD, &count));
  if (hint == kEdge) {
    struct epoll_event event = {.events = EPOLLIN | EPOLLET};
    allowed(epoll_ctl((int)allowed(epoll_create1(0)), EPOLL_CTL_ADD, ends[0], &event));
  }
  assert(read(ends[0], text, sizeof text) == count);
}

static void close_closes(void) {
  const int file = (int)RETRIED(open("closed", O_WRONLY | O_CREAT, 0600));
  struct stat status;
  assert(fstat(file, &status) == 0);
  close(file);
  assert(fcntl(file, F_GETFD) < 0 && errno == EBADF);
}

static void a_sleep_tells_what_is_left(void) {
  const struct timespec length = {0, 1000};
  struct timespec left = {-1, -1};
  assert(nanosleep(&length, &left) == 0 || (errno == EINTR && left.tv_sec == 0));
}

static void the_kernels_own_files_are_read_whole(void) {
  const int file = (int)RETRIED(open("/proc/sys/kernel/ostype", O_RDONLY));
  char text[16];
  assert(read(file, text, sizeof text) == strlen("Linux\n"));
}

static ssize_t send_vector(int to, const struct iovec* buffers, int count) {
  return sendmsg(to, &(struct msghdr){.msg_iov = (struct iovec*)buffers, .msg_iovlen = count}, 0);
}

typedef ssize_t Transfer(int, const struct iovec*, int);

static void move_all(Transfer* transfer, int file, unsigned char* bytes) {
  for (size_t done = 0; done < kLarge;) {
    const size_t first = (kLarge - done) / 3;
    const struct iovec buffers[] = {
        {bytes + done, first}, {NULL, 0}, {bytes + done + first, kLarge - done - first}};
    const long count = RETRIED(transfer(file, buffers, 3));
    assert(count > 0);
    done += count;
  }
}

static void* read_pattern(void* file) {
  static unsigned char copy[kLarge];
  memset(copy, 0, sizeof copy);
  move_all(readv, *(int*)file, copy);
  assert(memcmp(copy, pattern, kLarge) == 0);
  return NULL;
}

static void no_byte_is_lost(int from, int to, Transfer* transfer) {
  pthread_t reader;
  if (pthread_create(&reader, NULL, read_pattern, &from) != 0) _exit(3);
  move_all(transfer, to, pattern);
  pthread_join(reader, NULL);
}

int main(void) {
  for (size_t at = 0; at < kLarge; ++at) pattern[at] = (unsigned char)(at % 251);
  no_handler_allows_eintr();

  int ends[2];
  allowed(pipe(ends));
  messages_stay_whole(ends[0], ends[1], PIPE_BUF);
  no_byte_is_lost(ends[0], ends[1], writev);
  allowed(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
  messages_stay_whole(ends[0], ends[1], 100);
  allowed(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
  no_byte_is_lost(ends[0], ends[1], send_vector);
  const int counter = (int)allowed(eventfd(0, 0));
  messages_stay_whole(counter, counter, sizeof(uint64_t));

  int file = (int)RETRIED(open("data", O_RDWR | O_CREAT | O_TRUNC, 0600));
  move_all(writev, file, pattern);
  lseek(file, 0, SEEK_SET);
  read_pattern(&file);

  what_cannot_wait_is_not_interrupted();
  what_has_arrived_is_read_whole(kEdge);
  what_has_arrived_is_read_whole(kPeek);
  what_has_arrived_is_read_whole(kCount);
  getpwuid(0);  // It must not crash within glibc.
  close_closes();
  a_sleep_tells_what_is_left();
  the_kernels_own_files_are_read_whole();
  return 0;
}
