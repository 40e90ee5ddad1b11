// what: output by splice, tee and vmsplice, by a passed descriptor, and in one large piece.
#define _GNU_SOURCE
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

static int pass(int descriptor) {
  int pair[2];
  char byte = 0, control[CMSG_SPACE(sizeof(int))] __attribute__((aligned(8))) = {0};
  struct iovec data = {&byte, 1};
  struct msghdr message = {NULL, 0, &data, 1, control, sizeof control, 0};
  *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS};
  memcpy(control + CMSG_LEN(0), &descriptor, sizeof descriptor);
  assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0 && sendmsg(pair[0], &message, 0) == 1);
  assert(recvmsg(pair[1], &message, 0) == 1);
  memcpy(&descriptor, control + CMSG_LEN(0), sizeof descriptor);
  return descriptor;
}

int main(void) {
  static char line[64], large[5 << 20];
  int ends[2], file = open("data", O_RDWR | O_CREAT, 0600);
  assert(read(0, line, 64) == 64 && pipe(ends) == 0 && write(file, line, 64) == 64);
  assert(write(pass(2), line, 10) == 10);

  assert(write(ends[1], line, 40) == 40);
  // Some of these work only if stdout is a pipe, and others only if it is a file.
  assert(tee(ends[0], 1, 100, 0) == 40 || errno == EINVAL);
  assert(vmsplice(1, &(struct iovec){line + 7, 9}, 1, 0) == 9 || errno == EBADF);
  off_t offset = 5;
  assert(copy_file_range(file, &offset, 1, NULL, 8, 0) == 8 || errno == EINVAL || errno == EXDEV);
  assert(splice(ends[0], NULL, 1, NULL, 30, 0) == 30);
  assert(vmsplice(ends[0], &(struct iovec){large, 100}, 1, 0) == 10 && write(1, large, 10) == 10);
  assert(splice(ends[0], NULL, 1, NULL, 30, SPLICE_F_NONBLOCK) == -1 && errno == EAGAIN);

  for (int i = 0; i < 10; i++) {
    const ssize_t size = i < 8 ? 300000 : (ssize_t)sizeof large;
    assert(getrandom(large, size, 0) == size && write(1 + i % 2, large, size) == size);
  }
}
