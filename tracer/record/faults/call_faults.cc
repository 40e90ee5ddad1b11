#include "tracer/record/faults/call_faults.h"

#include <sys/syscall.h>

#include <algorithm>
#include <ctime>

#include "base/error.h"
#include "syscalls/describe.h"
#include "tracer/record/faults/file_conduct.h"
#include "tracer/record/faults/interrupting_handlers.h"
#include "tracer/record/faults/loader.h"
#include "tracer/record/faults/uncut_streams.h"
#include "tracer/record/interruptions/rest_of_call.h"

namespace drec {
namespace {

using Kind = Fault::Kind;

// The least likely to be harmless come first.
std::vector<Fault> wanted_faults(const FaultRule& rule, const FaultPolicy& policy,
                                 std::string_view name) {
  std::vector<Fault> faults;
  for (const int error : rule.errors) {
    if (error != 0) faults.push_back({Kind::kError, error});
  }
  if (rule.can_be_short) faults.push_back({Kind::kShortIo});
  if (rule.interrupted != FaultRule::Interrupted::kNever) faults.push_back({Kind::kEintr, EINTR});
  std::erase_if(faults, [&](const Fault& fault) { return !policy.wants(fault.kind, name); });
  return faults;
}

Result<FileConduct> find_conduct(StoppedGuest& guest, const InCall& call, const FaultRule& rule,
                                 Leeway leeway) {
  if (rule.use != FaultRule::Use::kNoDescriptor)
    return find_file_conduct(guest, call, rule, leeway);
  const bool waits_for_disk = call.row->blocks == Blocks::kRarely;
  return FileConduct{.can_fail = true, .can_wait = leeway == Leeway::kPosix || !waits_for_disk};
}

Result<> add_possible_faults(StoppedGuest& guest, const InCall& call, const FaultRule& rule,
                             const FaultPolicy& policy, Occasion& occasion) {
  std::vector<Fault> faults = wanted_faults(rule, policy, occasion.call);
  std::erase_if(faults, [&](const Fault& fault) {
    return fault.kind == Kind::kEintr && !can_be_interrupted(guest, call, rule.interrupted);
  });
  if (faults.empty()) return {};

  const FileConduct conduct = DREC_TRY(find_conduct(guest, call, rule, policy.leeway()));
  for (const Fault& fault : faults) {
    if (fault.kind != Kind::kShortIo) {
      if (fault.kind == Kind::kError ? conduct.can_fail : conduct.can_wait) {
        occasion.faults.push_back(fault);
      }
    } else if (conduct.smallest_count <= conduct.largest_count) {
      occasion.faults.push_back({.kind = Kind::kShortIo, .count = conduct.smallest_count});
      occasion.largest_count = conduct.largest_count;
    }
  }
  return {};
}

// An interrupted sleep says how much of it is left, which here is all.
void plan_time_left(const Call& sleep, CallPlan& plan) {
  const bool names_clock = sleep.number == SYS_clock_nanosleep;
  if (names_clock ? (sleep.args[1] & TIMER_ABSTIME) != 0 : sleep.number != SYS_nanosleep) return;
  const GuestAddress asked{sleep.args[names_clock ? 2 : 0]};
  const GuestAddress left{sleep.args[names_clock ? 3 : 1]};
  plan.conclude = [=](StoppedGuest& after, std::int64_t) -> Result<> {
    const Bytes length = after.space.memory.read_some({asked, sizeof(std::timespec)});
    if (after.space.memory.write_as_guest(left, length)) {
      after.space.log_memory({left, length.size()});
    }
    return {};
  };
}

void apply(StoppedGuest& guest, InCall& call, const Fault& fault) {
  CallPlan& plan = call.plan;
  if (fault.kind == Kind::kShortIo) {
    if (const std::optional<Call> part = first_part(guest, call, fault.count)) {
      plan.substitute = part;
      plan.injected = fault.count;
    }
    return;
  }
  plan.injected = -fault.error;
  if (call.row->handling == Handling::kClose) return;  // Even one that fails has closed.
  plan.answer = plan.injected;
  plan_time_left(call.record.head.call, plan);
}

}  // namespace

JudgedCalls calls_wanted_by(const FaultPolicy& policy) {
  JudgedCalls calls;
  for (const FaultRule& rule : fault_rules()) {
    const std::vector<Fault> faults = wanted_faults(rule, policy, call_name(rule.number));
    if (!faults.empty()) calls.add(rule.number);
    if (std::ranges::count(faults, Kind::kShortIo, &Fault::kind) != 0) {
      calls.add(calls_that_mark_streams());
    }
  }
  return calls;
}

Result<> plan_fault(StoppedGuest& guest, InCall& call, FaultPolicy& policy) {
  const Call& made = call.record.head.call;
  if (!guest.recorder.supervised_calls.contains(made.number) || call.plan.answer ||
      call.site.legacy || is_loader_at_work(guest, call.site.registers.ip())) {
    return {};
  }
  mark_uncut_stream(guest, call);
  const std::string name = call_name(made.number);
  Occasion occasion{name};
  for (const FaultRule& rule : fault_rules()) {
    if (rule.number != made.number || !rule.only_if.passes(made)) continue;
    DREC_TRY(add_possible_faults(guest, call, rule, policy, occasion));
  }
  if (occasion.faults.empty()) return {};
  // Behind the instruction, a stack might show the next line, or the next function.
  const TaskSight sight{guest, before_call(call.site)};
  if (const std::optional<Fault> fault = policy.choose(sight, occasion)) apply(guest, call, *fault);
  return {};
}

}  // namespace drec
