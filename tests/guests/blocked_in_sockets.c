// what: a thread blocks in recvmsg, recvmmsg, recvfrom and accept, while a sibling watches. Two of
//       them write a part of their results, and then sleep on.
#define _GNU_SOURCE
#include <sys/socket.h>
#include <sys/un.h>

#include "sleeper.h"

static int pair[2], listener;
static unsigned long sent[2];
static struct sockaddr_un address = {AF_UNIX, "listener"};

static void send_one(void) {
  sent[0] = random_below(1L << 60);
  assert(send(pair[1], &sent[0], 8, 0) == 8);
}

static void send_two(void) {
  send_one();
  usleep(50);
  sent[1] = look(sent[0]);
  assert(send(pair[1], &sent[1], 8, 0) == 8);
}

static void in_recvmsg(void) {
  struct msghdr* message = (struct msghdr*)&watched[16];
  struct iovec piece = {watched, 16};
  *message = (struct msghdr){
      .msg_iov = &piece, .msg_iovlen = 1, .msg_control = &watched[4], .msg_controllen = 64};
  assert(recvmsg(pair[0], message, 0) == 8 && watched[0] == sent[0]);
  const struct cmsghdr* header = CMSG_FIRSTHDR(message);
  assert(header && ((struct ucred*)CMSG_DATA(header))->pid == getpid());
}

static void in_recvmmsg(void) {
  struct mmsghdr* messages = (struct mmsghdr*)&watched[8];
  struct iovec pieces[] = {{&watched[0], 8}, {&watched[1], 16}};
  for (int i = 0; i < 2; i++) {
    messages[i].msg_hdr = (struct msghdr){.msg_iov = &pieces[i], .msg_iovlen = 1};
  }
  assert(recvmmsg(pair[0], messages, 2, 0, NULL) == 2 && messages[1].msg_len == 8);
  assert(memcmp(watched, sent, sizeof sent) == 0);
}

static void in_recvfrom(void) {
  socklen_t* size = (socklen_t*)&watched[4];
  *size = 64;
  assert(recvfrom(pair[0], watched, 16, MSG_WAITALL, (struct sockaddr*)&watched[8], size) == 16);
  assert(memcmp(watched, sent, sizeof sent) == 0 && *size == 0);
}

static void connect_once(void) {
  const int client = socket(AF_UNIX, SOCK_STREAM, 0);
  assert(connect(client, (struct sockaddr*)&address, sizeof address) == 0 && close(client) == 0);
}

static void in_accept(void) {
  socklen_t* size = (socklen_t*)&watched[0];
  *size = 64;
  assert(close(accept(listener, (struct sockaddr*)&watched[1], size)) == 0);
  assert(*size == sizeof(sa_family_t) && watched[1] == AF_UNIX);
}

int main(void) {
  assert(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
  block_and_wake("recvmmsg", in_recvmmsg, send_two);
  assert(setsockopt(pair[0], SOL_SOCKET, SO_PASSCRED, &(int){1}, sizeof(int)) == 0);
  block_and_wake("recvmsg", in_recvmsg, send_one);
  assert(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
  block_and_wake("recvfrom", in_recvfrom, send_two);
  listener = socket(AF_UNIX, SOCK_STREAM, 0);
  assert(bind(listener, (struct sockaddr*)&address, sizeof address) == 0);
  assert(listen(listener, 1) == 0);
  block_and_wake("accept", in_accept, connect_once);
  assert(unlink(address.sun_path) == 0);
}
