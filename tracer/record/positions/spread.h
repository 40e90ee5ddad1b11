// Thinning a list out evenly.
#pragma once

#include <cstddef>
#include <vector>

namespace drec {

// Keeps at most `most` elements, in their order.
template <typename T>
std::vector<T> spread(std::vector<T> all, std::size_t most) {
  if (all.size() <= most) return all;
  for (std::size_t index = 0; index < most; ++index) all[index] = all[index * all.size() / most];
  all.resize(most);
  return all;
}

}  // namespace drec
