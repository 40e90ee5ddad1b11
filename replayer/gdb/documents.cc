#include "replayer/gdb/documents.h"

#include <fmt/core.h>

#include "base/text.h"

namespace drec::gdb {
namespace {

// `text` is printable ASCII.
std::string attribute(std::string_view name, std::string_view text) {
  std::string xml = fmt::format(" {}=\"", name);
  for (const char letter : text) {
    const bool is_special = letter == '"' || letter == '&' || letter == '<';
    xml += is_special ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return xml + '"';
}

}  // namespace

std::string describe_threads(RecordedTid pid, std::span<const TimelineThread> threads,
                             const Dialect& dialect) {
  std::string xml = "<threads>";
  for (const TimelineThread& thread : threads) {
    xml += fmt::format(R"(<thread id="{}"{}/>)", dialect.thread_id(pid, thread.tid),
                       thread.name.empty() ? "" : attribute("name", printable(thread.name)));
  }
  return xml + "</threads>";
}

std::string describe_libraries(std::span<const Module> modules, GuestAddress vdso,
                               FileNames& names) {
  std::string xml = fmt::format(R"(<library-list-svr4 version="1.0" main-lm="{:#x}">)",
                                modules.front().entry.address.value());
  for (const Module& module : modules.subspan(1)) {
    xml += fmt::format(R"(<library{} lm="{:#x}" l_addr="{:#x}" l_ld="{:#x}" lmid="0x0"/>)",
                       attribute("name", names.name_of(module)), module.entry.address.value(),
                       module.entry.bias, module.entry.dynamic_section.value());
  }
  // For an empty list gdb makes up an entry, a local file by the name that the program gives its
  // loader. The vDSO prevents that, and gdb drops it.
  if (modules.size() == 1) {
    xml += fmt::format(R"(<library name="target:[vdso]" lm="0x0" l_addr="{0:#x}" l_ld="{0:#x}" )"
                       R"(lmid="0x0"/>)",
                       vdso.value());
  }
  return xml + "</library-list-svr4>";
}

}  // namespace drec::gdb
