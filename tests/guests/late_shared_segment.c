// what: processes attach the same System V segment, each for itself.
#define _GNU_SOURCE
#include <sys/shm.h>

#include "late_sharing.h"

static volatile struct Page* attach(const char* name, int writer) {
  const int id = (int)strtol(name, NULL, 10);
  void* page = shmat(id, NULL, writer ? 0 : SHM_RDONLY);
  // Linux keeps a removed segment, also for newcomers, while any process has it attached.
  assert(page != (void*)-1 && shmctl(id, IPC_RMID, NULL) == 0);
  return page;
}

int main(int argc, char** argv) {
  if (argc > 2) return play_role(argv[1], argv[2]);
  char name[16];
  sprintf(name, "%d", shmget(IPC_PRIVATE, PAGE, 0600));
  share_late(argv[0], name);
}
