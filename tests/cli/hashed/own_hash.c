// Prints the hashes of one function, for each of its arguments.
#include <drec/own_hash.h>
#include <inttypes.h>
#include <stdio.h>

static volatile int sink;

__attribute__((noinline)) static void count_vowels(const char* word) {
  for (; *word != '\0'; word++) {
    if (*word == 'a') sink++;
  }
}

static inline __attribute__((always_inline)) void hash_one(const char* word) {
  drec_reset_hashes();
  count_vowels(word);
  const uint64_t path = drec_path_hash();
  printf("%" PRIx64 "\n", path ^ drec_edge_hash());
}

int main(int count, char** words) {
  hash_one(words[1]);
  for (int at = 2; at < count; at++) hash_one(words[at]);
}
