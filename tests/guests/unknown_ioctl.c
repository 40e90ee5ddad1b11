// what: an ioctl that drec has no row for writes to memory, in a small process and in a large one.
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static void ask(uid_t* owner) {
  int namespace = open("/proc/self/ns/user", O_RDONLY);
  *owner = 0x55555555;
  assert(namespace < 0 || (ioctl(namespace, NS_GET_OWNER_UID, owner) == 0 && *owner != 0x55555555));
  assert(ioctl(0, _IOR('z', 0x77, long), owner) == -1);
  printf("owner %u of %d, errno %d\n", *owner, getpid(), errno);
}

int main(void) {
  static uid_t alone_on_a_page[2048] __attribute__((aligned(4096)));
  uid_t on_stack;
  ask(&on_stack);
  ask(alone_on_a_page);
  char* volatile large = malloc(70 << 20);
  memset(large, 1, 70 << 20);
  ask((uid_t*)(large + 4000));
}
