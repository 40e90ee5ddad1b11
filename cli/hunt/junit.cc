#include "cli/hunt/junit.h"

#include <fmt/core.h>

#include "cli/hunt/hunt_text.h"
#include "cli/printing/text.h"

namespace drec::cli {
namespace {

// Of text that is harmless, and so holds no character that XML forbids.
std::string escaped(std::string_view text) {
  std::string xml;
  for (const char letter : text) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    xml += is_markup ? fmt::format("&#{};", int{letter}) : std::string{letter};
  }
  return xml;
}

std::string test_case(std::string_view name, std::string_view body) {
  return fmt::format(
      "    <testcase classname=\"drec.hunt\" name=\"{}\">\n      {}\n    </testcase>\n",
      escaped(name), body);
}

}  // namespace

std::string junit_of(const HuntResult& hunted) {
  const std::string command = describe_command(hunted.command);
  const std::size_t count = hunted.failures.size();
  std::string cases;
  for (std::size_t nth = 0; nth < count; ++nth) {
    const HuntFailure& failure = hunted.failures[nth];
    cases +=
        test_case(count == 1 ? command : fmt::format("{} ({})", command, nth + 1),
                  fmt::format("<{0} type=\"{1}\" message=\"{2}\">{3} of {4} runs\n{5}</{0}>",
                              hunted.is_broken() ? "error" : "failure",
                              escaped(harmless(failure.cause)), escaped(harmless(failure.summary)),
                              failure.count, hunted.runs, escaped(describe_failure(failure))));
  }
  const bool is_skipped = count == 0 && hunted.interrupted;
  if (count == 0) {
    cases = test_case(command, fmt::format("{}<system-out>{}</system-out>",
                                           is_skipped ? "<skipped message=\"interrupted\"/>" : "",
                                           escaped(describe_hunt(hunted))));
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="drec hunt" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.3f}">
{}  </testsuite>
</testsuites>
)",
                     std::max<std::size_t>(count, 1), hunted.is_broken() ? 0 : count,
                     hunted.is_broken() ? count : 0, is_skipped ? 1 : 0,
                     std::chrono::duration<double>{hunted.duration}.count(), cases);
}

}  // namespace drec::cli
