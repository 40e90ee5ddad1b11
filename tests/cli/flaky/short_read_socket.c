// what: a client expects one read on a stream socket to return the server's whole reply
// cause: short-io
// fails-by: exit
// build: cc -O2 -g -pthread
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define HEADER "200 OK\nlength: 12\n\n"
#define BODY "hello world\n"

static void send_text(int fd, const char* text) {
  size_t left = strlen(text);
  while (left > 0) {
    ssize_t n = write(fd, text, left);
    if (n < 0 && errno == EINTR) continue;
    if (n < 0) exit(2);
    text += n;
    left -= n;
  }
}

static void* serve(void* arg) {
  int fd = *(int*)arg;
  send_text(fd, HEADER);
  send_text(fd, BODY);
  close(fd);
  return NULL;
}

int main(void) {
  int sockets[2];
  pthread_t server;

  if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0) return 2;
  pthread_create(&server, NULL, serve, &sockets[1]);
  usleep(10000);  // one turn of the client's event loop

  char reply[128] = "";
  ssize_t n;
  do {
    n = read(sockets[0], reply, sizeof reply - 1);  // BUG: may return only part of the reply
  } while (n < 0 && errno == EINTR);
  pthread_join(server, NULL);

  if (strcmp(reply, HEADER BODY) != 0) {
    fprintf(stderr, "unexpected reply of %zd bytes\n", n);
    return 1;
  }
  return 0;
}
