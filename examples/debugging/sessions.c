// The bug of docs/debugging.md.
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>

struct session {
  char name[16];
  struct session* next;
  int requests;
};

static struct session* open_session(struct session* next) {
  struct session* session = calloc(1, sizeof *session);
  session->next = next;
  return session;
}

static void name_session(struct session* session, const char* user) {
  unsigned token = 0;
  getrandom(&token, sizeof token, 0);
  sprintf(session->name, "%s-%08x", user, token);
}

static int count_requests(const struct session* list) {
  int total = 0;
  for (; list != NULL; list = list->next) total += list->requests;
  return total;
}

int main(void) {
  const char* users[] = {"ada", "christopher", "grace"};
  struct session* list = NULL;
  for (int i = 0; i < 3; ++i) {
    list = open_session(list);
    name_session(list, users[i]);
    list->requests = i + 1;
  }
  printf("%d requests\n", count_requests(list));
  return 0;
}
