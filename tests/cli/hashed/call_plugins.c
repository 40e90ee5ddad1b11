// Loads ./a.so and ./b.so, and calls one for each letter of its argument.
#include <dlfcn.h>
#include <stddef.h>

int main(int count, char** words) {
  void* first = dlopen("./a.so", RTLD_NOW);
  void* second = dlopen("./b.so", RTLD_NOW);
  if (first == NULL || second == NULL) return 1;
  void (*by_letter[])(void) = {(void (*)(void))dlsym(second, "b"),
                               (void (*)(void))dlsym(first, "a")};
  for (const char* letter = words[count - 1]; *letter != '\0'; letter++) by_letter[*letter & 1]();
  dlclose(first);
  by_letter[0]();
}
