#include "base/text.h"

#include <fmt/core.h>

#include <cstring>

namespace drec {
namespace {

std::string escape(std::string_view bytes, bool escape_quotes) {
  std::string text;
  text.reserve(bytes.size());
  for (const char byte : bytes) {
    if (byte == '\n') {
      text += "\\n";
    } else if (byte == '\t') {
      text += "\\t";
    } else if (byte == '\\' || (byte == '"' && escape_quotes)) {
      text += {'\\', byte};
    } else if (byte >= ' ' && byte <= '~') {
      text += byte;
    } else {
      text += fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
  }
  return text;
}

}  // namespace

std::string printable(std::string_view bytes) { return escape(bytes, false); }

std::string quoted_text(std::string_view bytes) { return '"' + escape(bytes, true) + '"'; }

std::string last_line_of(std::string_view text) {
  constexpr std::size_t kLongest = 300;
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  return std::string{text.substr(text.rfind('\n') + 1, kLongest)};
}

std::string signal_name(int number) {
  if (const char* name = sigabbrev_np(number)) return fmt::format("SIG{}", name);
  if (number >= 32 && number <= 64) return fmt::format("SIGRT_{}", number);
  return fmt::format("signal {}", number);
}

}  // namespace drec
