// Where exceptions, which in practice mean that memory ran out, become errors.
#pragma once

#include <exception>
#include <new>

#include "base/error.h"

namespace drec::logformat {

// `body` returns a Result.
template <typename Body>
auto catch_exceptions(std::string_view doing, Body body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return system_failure(doing, ENOMEM);
  } catch (const std::exception& error) {
    return failure("cannot {}: {}", doing, error.what());
  }
}

}  // namespace drec::logformat
