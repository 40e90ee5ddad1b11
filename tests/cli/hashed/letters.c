// Calls a function for each letter of its argument, and prints what differs in every run.
#include <stdio.h>
#include <unistd.h>

static volatile int sink;

static void a(void) { sink += 1; }
static void b(void) { sink *= 3; }
static void (*volatile by_letter[])(void) = {a, b};

int main(int count, char** words) {
  for (const char* letter = words[count - 1]; *letter != '\0'; letter++) by_letter[*letter & 1]();
  printf("%s %p %d %s\n", words[count - 1], (void*)&count, getpid(), __FILE__);
}
