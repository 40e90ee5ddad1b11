#include "tracer/record/guest_filters/guest_filter.h"

#include "tracer/record/x86_64/seccomp_data.h"

namespace drec {
namespace {

constexpr std::size_t kInstructionsBetweenFilters = 4;

// The lowest is the strictest.
std::int32_t rank_of(std::uint32_t verdict) {
  return static_cast<std::int32_t>(verdict & SECCOMP_RET_ACTION_FULL);
}

}  // namespace

GuestFilter::GuestFilter(BpfProgram program, std::shared_ptr<const GuestFilter> earlier, Mode mode)
    : program_(std::move(program)),
      earlier_(std::move(earlier)),
      mode_(mode),
      instructions_(program_.size()) {
  if (earlier_) {
    instructions_ += earlier_->instructions_ + kInstructionsBetweenFilters;
    judged_calls_ = earlier_->judged_calls_;
  }
  judged_calls_.add(JudgedCalls::kLast);
  for (int number = 0; number < int{JudgedCalls::kLast}; ++number) {
    const seccomp_data call{number, kNativeArchitecture, 0, {}};
    if (program_.run(call, offsetof(seccomp_data, instruction_pointer)) != SECCOMP_RET_ALLOW) {
      judged_calls_.add(number);
    }
  }
}

bool GuestFilter::extends(const GuestFilter* other) const {
  const GuestFilter* filter = this;
  while (filter != nullptr && filter != other) filter = filter->earlier_.get();
  return filter == other;
}

std::uint32_t GuestFilter::verdict(const seccomp_data& call) const {
  std::uint32_t strictest = SECCOMP_RET_ALLOW;
  for (const GuestFilter* filter = this; filter != nullptr; filter = filter->earlier_.get()) {
    const std::uint32_t given = *filter->program_.run(call);
    if (rank_of(given) < rank_of(strictest)) strictest = given;
  }
  return strictest;
}

}  // namespace drec
