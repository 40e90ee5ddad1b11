// what: a megabyte goes through a loopback TCP echo thread and comes back in pieces of uneven size.
#include <arpa/inet.h>
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

static char sent[1 << 20], received[1 << 20];
static int listener, client;

static void* echo(void* unused) {
  char piece[7000];
  int peer = accept(listener, NULL, NULL);
  for (ssize_t got; (got = read(peer, piece, sizeof piece)) > 0;)
    assert(write(peer, piece, got) == got);
  close(peer);
  return NULL;
}

static void* send_all(void* unused) {
  assert(write(client, sent, sizeof sent) == sizeof sent && shutdown(client, SHUT_WR) == 0);
  return NULL;
}

int main(void) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  struct sockaddr* generic = (struct sockaddr*)&address;
  socklen_t size = sizeof address;
  listener = socket(AF_INET, SOCK_STREAM, 0);
  client = socket(AF_INET, SOCK_STREAM, 0);
  assert(bind(listener, generic, size) == 0 && listen(listener, 1) == 0);
  assert(getsockname(listener, generic, &size) == 0 && getrandom(sent, sizeof sent, 0) > 0);
  pthread_t server, sender;
  assert(pthread_create(&server, NULL, echo, NULL) == 0 && connect(client, generic, size) == 0);
  assert(pthread_create(&sender, NULL, send_all, NULL) == 0);

  unsigned long total = 0, pieces = 0, sum = 0;
  for (ssize_t got; (got = read(client, received + total, sizeof received - total)) > 0; pieces++) {
    total += got;
    sum = sum * 31 + got + received[total - 1];
  }
  pthread_join(sender, NULL);
  pthread_join(server, NULL);
  assert(total == sizeof sent && memcmp(sent, received, total) == 0);
  printf("port %d, %lu pieces, sum %lx\n", ntohs(address.sin_port), pieces, sum);
}
