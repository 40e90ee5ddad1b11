// what: processes map a memfd that each has received over a socket.
#define _GNU_SOURCE
#include <sys/socket.h>

#include "late_sharing.h"

static char byte;
static struct iovec data = {&byte, 1};
static union {
  struct cmsghdr header;
  char bytes[CMSG_SPACE(sizeof(int))];
} control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
static struct msghdr message = {
    .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};

static volatile struct Page* attach(const char* name, int writer) {
  int file;
  assert(recvmsg((int)strtol(name, NULL, 10), &message, 0) == 1);
  memcpy(&file, CMSG_DATA(&control.header), sizeof file);
  void* page = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, file, 0);
  assert(page != MAP_FAILED);
  return page;
}

int main(int argc, char** argv) {
  if (argc > 2) return play_role(argv[1], argv[2]);
  int pair[2];
  const int file = memfd_create("passed", 0);
  assert(ftruncate(file, PAGE) == 0 && socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
  memcpy(CMSG_DATA(&control.header), &file, sizeof file);
  for (int i = 0; i < 3; i++) assert(sendmsg(pair[0], &message, 0) == 1);
  close(file);
  char name[16];
  sprintf(name, "%d", pair[1]);
  share_late(argv[0], name);
}
