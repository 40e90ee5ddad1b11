// How every drec function reports failure. The library never prints and never exits.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

namespace drec {

/// Later releases may add kinds; treat one that you do not know as kFailed.
enum class ErrorKind {
  kFailed,           ///< The system refused something that drec needs.
  kInvalidArgument,  ///< The options make no sense.
  kCommandNotFound,
  kNotExecutable,   ///< Includes 32-bit and foreign programs.
  kBadLog,          ///< Not a log, of a newer format, or damaged beyond use.
  kUnsupportedCpu,  ///< This CPU lacks a feature of the log, or of the level to record for.
};

struct Error {
  ErrorKind kind = ErrorKind::kFailed;
  std::string message;  ///< What was being done, why it failed and, where known, the remedy.
};

/// A value, or the error that took its place.
template <typename T = void>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  explicit operator bool() const { return state_.index() == 0; }

  /// These throw std::bad_variant_access when the result holds the other alternative.
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }
  const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  explicit operator bool() const { return !error_.has_value(); }
  void operator*() const {}
  const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace drec
