// Unwrapping results in tests.
#pragma once

#include <doctest/doctest.h>

#include <ostream>
#include <utility>

#include "drec/result.h"

namespace drec::test {

// The value; an error fails the test with its message.
template <typename T>
T must(Result<T> result) {
  if (!result) FAIL(result.error().message);
  return *std::move(result);
}

}  // namespace drec::test
