// Loads the libraries that the arguments name, one after the other.
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char** argv) {
  int sum = 0;  // Before any.
  for (int i = 1; i < argc; ++i) {
    void* library = dlopen(argv[i], RTLD_NOW);
    int (*enter)(int) = (int (*)(int))dlsym(library, "enter_plugin");
    sum += enter(i);
    dlclose(library);
  }
  return sum;  // After all.
}
