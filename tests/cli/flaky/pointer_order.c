// what: listeners kept in a set hashed by address are expected to fire in registration order
// cause: address-layout
// fails-by: exit
// build: cc -O2 -g
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SLOTS = 1021 };

struct listener {
  char name[16];
};

static struct listener* listeners[SLOTS];

static void subscribe(const char* name) {
  struct listener* listener = malloc(sizeof *listener);
  if (listener == NULL) exit(2);
  strcpy(listener->name, name);

  size_t slot = ((uintptr_t)listener >> 4) % SLOTS;
  while (listeners[slot] != NULL) slot = (slot + 1) % SLOTS;
  listeners[slot] = listener;
}

static void publish(char* trace) {
  for (size_t slot = 0; slot < SLOTS; slot++) {  // BUG: slot order depends on heap addresses
    if (listeners[slot] != NULL) {
      strcat(trace, listeners[slot]->name);
      strcat(trace, ";");
    }
  }
}

int main(void) {
  char trace[64] = "";

  subscribe("parse");
  subscribe("check");
  subscribe("store");
  publish(trace);

  if (strcmp(trace, "parse;check;store;") != 0) {
    fprintf(stderr, "listeners fired as %s\n", trace);
    return 1;
  }
  return 0;
}
