// What is worth keeping of a process's output: the last lines, and a sanitizer's report.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"

namespace drec::reporting {

struct Write {
  std::uint64_t event = 0;  // Counted within its stream.
  std::uint64_t descriptor = 0;
  bool is_output = false;  // To the process's stdout or stderr, wherever they lead.
};

struct SanitizerReport {
  Write start;
  std::string title;      // "AddressSanitizer: heap-buffer-overflow"
  bool is_error = false;  // After the others the program usually goes on.
  std::string text{};
  bool is_whole = false;
  bool has_aborted = false;  // The sanitizer said that it ends the process from within the report.

  // For leaks, the calls that allocated the first one. Otherwise empty.
  std::vector<GuestAddress> allocation() const;
};

class Transcript {
 public:
  // A test runner prints the reports of its children, so `is_sanitized` has the last word.
  void add(const Write& write, std::string_view bytes, const std::function<bool()>& is_sanitized);

  // Without colours, as is a report's text.
  std::string last_lines() const;
  // The first error, or else the first warning.
  const std::optional<SanitizerReport>& report() const { return report_; }

 private:
  void extend_report(std::string_view bytes);

  std::string tail_;
  std::optional<SanitizerReport> report_;
};

}  // namespace drec::reporting
