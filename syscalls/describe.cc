#include "syscalls/describe.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <seccomp.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "base/text.h"
#include "syscalls/table.h"
#include "syscalls/x86_64/newer_names.h"

namespace drec {
namespace {

using rows::ArgumentType;

constexpr std::size_t kShownBytes = 32;

std::string look_up_name(std::uint32_t number) {
  for (const rows::NamedCall& newer : rows::kNewerNames) {
    if (newer.number == number) return newer.name;
  }
  // libseccomp has names for some negative numbers, which stand for calls of other architectures.
  if (has_row(number)) {
    char* name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, static_cast<int>(number));
    const std::unique_ptr<char, void (*)(void*)> owner{name, std::free};
    if (name != nullptr) return name;
  }
  return fmt::format("syscall_{}", number);
}

std::string hex(std::uint64_t value) { return value == 0 ? "0" : fmt::format("{:#x}", value); }

std::string describe_number(ArgumentType type, std::uint64_t value) {
  const auto low = static_cast<std::uint32_t>(value);
  const auto signed_low = static_cast<std::int32_t>(low);
  switch (type) {
    case ArgumentType::kFolder:
      return signed_low == AT_FDCWD ? "AT_FDCWD" : std::to_string(signed_low);
    case ArgumentType::kInt:
      return std::to_string(signed_low);
    case ArgumentType::kUnsigned:
      return std::to_string(low);
    case ArgumentType::kLong:
      return std::to_string(static_cast<std::int64_t>(value));
    case ArgumentType::kSize:
      return std::to_string(value);
    case ArgumentType::kFlags:
      return hex(low);
    case ArgumentType::kMode:
      return low == 0 ? "0" : fmt::format("0{:o}", low);
    case ArgumentType::kPointer:
    case ArgumentType::kString:
      break;
  }
  return value == 0 ? "NULL" : hex(value);
}

// Whether the string ends with a NUL, as a path does and the data of a read does not.
bool is_text(const Call& call, const Row& row, std::size_t argument) {
  if (call.number == SYS_getcwd || call.number == SYS_prctl) return true;
  return std::ranges::any_of(row.operands, [&](const rows::Operand& operand) {
    return operand.argument == argument && operand.shape == rows::Shape::kText;
  });
}

std::string describe_argument(const Call& call, const Row& row, std::size_t argument,
                              std::span<const KnownBytes> known) {
  const ArgumentType type = row.signature[argument];
  const GuestAddress address{call.args[argument]};
  const auto found = std::ranges::find(known, address, &KnownBytes::address);
  if (type != ArgumentType::kString || found == known.end()) {
    return describe_number(type, call.args[argument]);
  }
  const std::string_view bytes = found->bytes;
  if (is_text(call, row, argument)) return quoted_text(bytes.substr(0, bytes.find('\0')));
  return quoted_text(bytes.substr(0, kShownBytes)) + (bytes.size() > kShownBytes ? "..." : "");
}

bool returns_address(Handling handling) {
  return handling == Handling::kMmap || handling == Handling::kMremap ||
         handling == Handling::kBrk || handling == Handling::kShmat;
}

}  // namespace

std::string call_name(std::uint32_t number) {
  // libseccomp searches its whole table for each name.
  static const auto cached = [] {
    std::array<std::string, 512> names;
    for (std::uint32_t i = 0; i < names.size(); ++i) names[i] = look_up_name(i);
    return names;
  }();
  return number < cached.size() ? cached[number] : look_up_name(number);
}

std::string describe_request(const Call& call) {
  const Row& row = find_row(call);
  std::string name = call_name(call.number);
  if (row.key.is_request) return fmt::format("{} request {:#x}", name, row.key.request);
  if (row.selector.selects == rows::Selects::kNothing) return name;
  return fmt::format("{} request {:#x}", name,
                     static_cast<std::uint32_t>(call.args[row.selector.argument]));
}

std::string describe_call(const Call& call, std::span<const KnownBytes> known) {
  const Row& row = find_row(call);
  std::string text = call_name(call.number) + '(';
  for (std::size_t i = 0; i < row.argument_count; ++i) {
    if (i != 0) text += ", ";
    text += describe_argument(call, row, i, known);
  }
  text += ')';
  return text;
}

std::string describe_result(const Call& call, std::int64_t result) {
  if (is_restart(result)) return "? (interrupted)";
  if (is_error(result)) {
    const auto error = static_cast<int>(-result);
    const char* name = strerrorname_np(error);
    if (name == nullptr) return fmt::format("-1 (errno {})", error);
    return fmt::format("-1 {} ({})", name, strerrordesc_np(error));
  }
  return returns_address(find_row(call).handling) ? hex(result) : std::to_string(result);
}

}  // namespace drec
