// Making and passing on errors.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <string_view>
#include <utility>

#include "drec/result.h"

// The value of a Result, or else a return of its error from the enclosing function.
#define DREC_TRY(...) DREC_TRY_AS(DREC_JOIN(drec_result_, __COUNTER__), __VA_ARGS__)
#define DREC_TRY_AS(result, ...)        \
  ({                                    \
    auto result = (__VA_ARGS__);        \
    if (!result) return result.error(); \
    *std::move(result);                 \
  })
#define DREC_JOIN(a, b) DREC_JOIN_EXPANDED(a, b)
#define DREC_JOIN_EXPANDED(a, b) a##b

namespace drec {

template <typename... Args>
Error make_error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return {kind, fmt::format(format, std::forward<Args>(args)...)};
}

template <typename... Args>
Error failure(fmt::format_string<Args...> format, Args&&... args) {
  return make_error(ErrorKind::kFailed, format, std::forward<Args>(args)...);
}

// "cannot <doing>: <cause>", and the remedy where the cause is a limit that users can raise.
Error system_failure(std::string_view doing, int code = errno);

}  // namespace drec
