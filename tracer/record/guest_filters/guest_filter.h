// The seccomp filters that a task has installed. The kernel would have them judge drec's calls too,
// at drec's addresses, so it never gets them, and the supervisor judges in its place.
#pragma once

#include <memory>

#include "preload/judged_calls.h"
#include "tracer/record/guest_filters/bpf_program.h"

namespace drec {

class GuestFilter {
 public:
  enum class Mode { kStrict = SECCOMP_MODE_STRICT, kFilter = SECCOMP_MODE_FILTER };

  // `earlier` may be null.
  GuestFilter(BpfProgram program, std::shared_ptr<const GuestFilter> earlier, Mode mode);

  Mode mode() const { return mode_; }
  const JudgedCalls& judged_calls() const { return judged_calls_; }
  // As the kernel counts them towards its limit.
  std::size_t instructions() const { return instructions_; }
  // Whether that is this one, an earlier one, or null.
  bool extends(const GuestFilter* other) const;

  // The strictest, and among equals the latest filter's.
  std::uint32_t verdict(const seccomp_data& call) const;

 private:
  BpfProgram program_;
  std::shared_ptr<const GuestFilter> earlier_;
  Mode mode_;
  std::size_t instructions_;
  JudgedCalls judged_calls_;
};

}  // namespace drec
