#include "replayer/gdb/fields.h"

#include <charconv>

#include "replayer/gdb/packets.h"

namespace drec::gdb {

bool Fields::skip(std::string_view text) {
  if (!rest_.starts_with(text)) return false;
  rest_.remove_prefix(text.size());
  return true;
}

std::string_view Fields::text(std::string_view ends) {
  const std::string_view field = rest_.substr(0, rest_.find_first_of(ends));
  rest_.remove_prefix(field.size());
  return field;
}

std::string Fields::hex_bytes(std::string_view ends) {
  const std::optional<std::string> bytes = from_hex(text(ends));
  require(bytes.has_value());
  return bytes.value_or("");
}

std::string Fields::binary_bytes() {
  const std::optional<std::string> bytes = unescape(text());
  require(bytes.has_value());
  return bytes.value_or("");
}

std::uint64_t Fields::number() {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value, 16);
  require(error == std::errc{});
  rest_.remove_prefix(end - rest_.data());
  return value;
}

std::uint64_t Fields::number_before(std::string_view separator) {
  const std::uint64_t value = number();
  expect(separator);
  return value;
}

Range Fields::range() {
  const Range range{GuestAddress{number_before(",")}, number()};
  require(range.start <= range.end());
  return range;
}

ThreadChoice Fields::thread() {
  if (skip("p")) {
    if (!skip("-1")) number();
    if (!skip(".")) return std::nullopt;
  }
  const std::uint64_t tid = skip("-1") ? 0 : number();
  require(tid <= INT32_MAX);
  if (tid == 0) return std::nullopt;
  return static_cast<RecordedTid>(tid);
}

}  // namespace drec::gdb
