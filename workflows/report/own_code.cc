#include "workflows/report/own_code.h"

#include <algorithm>
#include <filesystem>
#include <initializer_list>

namespace drec::reporting {
namespace {

using Texts = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Texts starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

bool is_runtime_library(const std::filesystem::path& module) {
  return starts_with_any(
      module.filename().native(),
      {"libc.so", "libc-2", "libm.so", "libpthread", "ld-linux", "ld-musl", "libstdc++", "libc++",
       "libgcc_s", "libunwind", "libasan", "libtsan", "libubsan", "liblsan", "libclang_rt"});
}

bool is_installed_library(const std::string& module) {
  return starts_with_any(module, {"/usr/lib", "/lib"});
}

// Templates and inline functions are compiled into the program, and a static runtime is linked in.
bool is_runtime_source(const std::filesystem::path& file) {
  const std::string path = file.lexically_normal();
  const auto holds = [&](std::string_view part) { return path.find(part) != std::string::npos; };
  return starts_with_any(path, {"/usr/include/", "/usr/lib", "/rustc/"}) ||
         std::ranges::any_of(Texts{"/include/c++/", "/libsanitizer/", "/compiler-rt/", "/sysdeps/",
                                   "/libstdc++-v3/", "/libgcc/"},
                             holds);
}

// For code without lines. A demangled template begins with the type of its result.
bool is_runtime_function(std::string_view name) {
  if (starts_with_any(name, {"operator new", "operator delete"})) return true;
  const std::string_view head = name.substr(0, name.find_first_of("<("));
  name = head.substr(head.rfind(' ') + 1);
  const Texts whole{"abort",  "raise",   "gsignal", "kill",   "exit",    "free",        "malloc",
                    "calloc", "realloc", "memcpy",  "memset", "memmove", "strlen",      "strcpy",
                    "read",   "write",   "syscall", "clone",  "clone3",  "start_thread"};
  return starts_with_any(name, {"_", "std::", "pthread_", "malloc_", "fuzzer::"}) ||
         std::ranges::find(whole, name) != whole.end();
}

// A function that the program calls, and that does not call the program.
bool is_sanitizer_entry(std::string_view name) {
  const auto holds = [&](std::string_view part) { return name.find(part) != name.npos; };
  return starts_with_any(name, {"__interceptor_", "___interceptor_", "__asan_", "__msan_",
                                "__tsan_", "__ubsan_", "operator new", "operator delete"}) &&
         std::ranges::none_of(Texts{"sort", "search", "thread", "iterate", "scandir", "ftw"},
                              holds);
}

}  // namespace

bool is_own_code(const StackFrame& frame) {
  if (!frame.module || is_runtime_library(*frame.module)) return false;
  if (frame.file) return !is_runtime_source(*frame.file);
  return !frame.function || !is_runtime_function(*frame.function);
}

// A sanitizer that is linked in has inner functions with any name, or with none.
std::size_t count_sanitizer_frames(std::span<const StackFrame> stack) {
  constexpr std::size_t kDeepestEntry = 16;
  std::size_t first = 0;
  for (std::size_t index = 0; index < std::min(stack.size(), kDeepestEntry); ++index) {
    const StackFrame& frame = stack[index];
    if (frame.line && is_own_code(frame)) break;
    if (frame.function && is_sanitizer_entry(*frame.function)) first = index + 1;
  }
  return first;
}

std::optional<std::size_t> find_frame_past_runtime(std::span<const StackFrame> stack) {
  const auto found =
      std::ranges::find_if(stack.subspan(count_sanitizer_frames(stack)), is_own_code);
  if (found == stack.end()) return std::nullopt;
  return found - stack.begin();
}

std::optional<std::size_t> find_own_frame(std::span<const StackFrame> stack) {
  const auto is_built_here = [](const StackFrame& frame) {
    return is_own_code(frame) && !is_installed_library(*frame.module);
  };
  auto found = std::ranges::find_if(
      stack, [&](const StackFrame& frame) { return frame.line && is_built_here(frame); });
  if (found == stack.end()) found = std::ranges::find_if(stack, is_built_here);
  if (found == stack.end()) found = std::ranges::find_if(stack, is_own_code);
  if (found == stack.end()) return std::nullopt;
  return found - stack.begin();
}

bool has_sanitizer(std::span<const LoadedFile> files, Modules& modules) {
  return std::ranges::any_of(files, [&](const LoadedFile& file) {
    const ElfModule* module = file.is_executable ? modules.of(file) : nullptr;
    if (module == nullptr) return false;
    // All of them hold this name for themselves, even when stripped.
    const ByteView constants = module->section(".rodata");
    return text_in(constants).find("SanitizerTool") != std::string_view::npos;
  });
}

}  // namespace drec::reporting
