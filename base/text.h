// Other people's bytes as text that is safe on a terminal line.
#pragma once

#include <string>
#include <string_view>

namespace drec {

// Printable ASCII stays. A backslash and every other byte become C escapes.
std::string printable(std::string_view bytes);

// The same between double quotes, which are escaped too.
std::string quoted_text(std::string_view bytes);

// The last line that is not empty, cut short if it is long.
std::string last_line_of(std::string_view text);

// "SIGSEGV", "SIGRT_34" for a real-time signal, or "signal 99".
std::string signal_name(int number);

}  // namespace drec
