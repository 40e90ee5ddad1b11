#include "base/dice.h"

#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/steady_clock.h"

namespace drec {

std::uint64_t mix(std::initializer_list<std::uint64_t> words) {
  return XXH3_64bits(words.begin(), words.size() * sizeof(std::uint64_t));
}

std::uint64_t fresh_seed() {
  std::uint32_t seed = 0;  // Short enough to type, and for any parser of JSON.
  if (getrandom(&seed, sizeof seed, GRND_NONBLOCK) == sizeof seed) return seed;
  return static_cast<std::uint32_t>(SteadyClock::now().time_since_epoch().count());
}

}  // namespace drec
