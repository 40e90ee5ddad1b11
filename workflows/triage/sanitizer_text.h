// What the sanitizers and libFuzzer print about a failure.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "drec/replay.h"

namespace drec::triaging {

inline bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != text.npos;
}

struct PrintedFrame {
  GuestAddress address;  // In a caller, the last byte of the call.
  // The module and offset, or what the sanitizer's own symbolizer made of them.
  StackFrame frame;
};

using PrintedStack = std::vector<PrintedFrame>;

struct Complaint {
  // It only says which signal came, and a replay can tell more.
  bool is_of_signal() const;

  std::string kind{};      // "heap-use-after-free", "SEGV", "memory-leak"
  bool is_fatal = true;    // Otherwise the program may have gone on.
  int pid = 0;             // 0 if it is not given.
  GuestAddress address{};  // That was accessed or freed.
  PrintedStack stack{};
  PrintedStack deallocation{};
  PrintedStack allocation{};
  Range object{};          // The block or variable nearest to the address.
  std::string variable{};  // Its name, unless it is on the heap.
  std::string text{};
};

// The first error. Without one, the last warning if the program failed, and otherwise the first.
std::optional<Complaint> find_complaint(std::string_view errors, bool has_failed);

// A bounded part of a stream: its end, or the start of a sanitizer's error.
class ErrorText {
 public:
  void add(std::string_view bytes);
  std::string take() && { return std::move(text_); }

 private:
  std::string text_;
  bool is_closed_ = false;
};

}  // namespace drec::triaging
