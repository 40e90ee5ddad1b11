// what: threads load and unload libraries at once, and spin in their code while others come and go.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <gnu/lib-names.h>

#include "tasks.h"

enum { THREADS = 3, ROUNDS = 6 };

static void* load_and_use(void* name) {
  unsigned long places = 0;
  for (int round = 0; round < ROUNDS; round++) {
    const int computes = (round + (long)name) % 2 == 0;
    void* library = dlopen(computes ? LIBM_SO : LIBRESOLV_SO, round % 3 ? RTLD_LAZY : RTLD_NOW);
    assert(library);
    if (computes) {
      double (*cosine)(double) = dlsym(library, "cos");
      double value = 1;
      for (int i = 0; i < 20000; i++) value = cosine(value);
      assert(value > 0.73 && value < 0.74);
      places = places * 31 + (unsigned long)cosine;
    }
    usleep(random_below(100));
    assert(dlclose(library) == 0);
  }
  return (void*)places;
}

int main(void) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) threads[i] = start(load_and_use, i);
  for (int i = 0; i < THREADS; i++) printf("%lx\n", join(threads[i]));
}
