// what: a child that closed its stdout gets it back over a unix socket, with a memfd that it maps.
#define _GNU_SOURCE
#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void) {
  int pair[2], fds[2], status;
  char byte = 0;
  _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fds)] = {0};
  struct msghdr message = {.msg_iov = &(struct iovec){&byte, 1},
                           .msg_iovlen = 1,
                           .msg_control = control,
                           .msg_controllen = sizeof control};
  struct cmsghdr* header = CMSG_FIRSTHDR(&message);
  assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  if (fork() == 0) {
    close(1);
    assert(recvmsg(pair[1], &message, 0) == 1 && header->cmsg_type == SCM_RIGHTS);
    memcpy(fds, CMSG_DATA(header), sizeof fds);
    char* text = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
    dprintf(fds[1], "child got %d and %d: %.64s\n", fds[0], fds[1], text);
    sprintf(text, "answer from %d", getpid());
    return 0;
  }
  fds[0] = memfd_create("passed", 0);
  fds[1] = 1;
  assert(ftruncate(fds[0], 4096) == 0);
  char* text = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fds[0], 0);
  assert(read(0, text, 64) == 64);
  *header = (struct cmsghdr){CMSG_LEN(sizeof fds), SOL_SOCKET, SCM_RIGHTS};
  memcpy(CMSG_DATA(header), fds, sizeof fds);
  assert(sendmsg(pair[0], &message, 0) == 1 && wait(&status) > 0 && status == 0);
  assert(strncmp(text, "answer", 6) == 0);
  puts(text);
}
