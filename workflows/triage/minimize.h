// Making an input smaller without knowing its format.
#pragma once

#include <functional>

#include "base/bytes.h"
#include "drec/result.h"

namespace drec::triaging {

enum class Likeness { kAlike, kUnlike, kHangs };

struct Judges {
  // Cheap. It may take a candidate for alike that `is_same_bug` refuses.
  std::function<Result<Likeness>(const Bytes&)> glance;
  std::function<Result<bool>(const Bytes&)> is_same_bug;
};

// Gives the input itself, or something smaller that `is_same_bug` has accepted. The number of
// questions is bounded, and the same answers lead to the same result.
Result<Bytes> minimize(Bytes input, const Judges& judges);

}  // namespace drec::triaging
