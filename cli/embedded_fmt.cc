// Distributions ship fmt as a shared library only. This compiles the functions that drec uses into
// the program, which then starts without it. See CMakeLists.txt.
#undef FMT_SHARED
#define FMT_HEADER_ONLY
#include <fmt/format.h>

namespace drec::cli {

[[gnu::used]] std::string (*const kept_vformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;
[[gnu::used]] const auto kept_separator = &fmt::detail::thousands_sep_impl<char>;

}  // namespace drec::cli
