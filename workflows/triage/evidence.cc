#include "workflows/triage/evidence.h"

#include <algorithm>
#include <csignal>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "workflows/report/blame.h"
#include "workflows/report/diagnosis.h"
#include "workflows/report/own_code.h"

namespace drec::triaging {
namespace {

using origin::CallStack;
using origin::Origin;
using origin::Scene;

bool is_told_by_signal(const Run& run) { return !run.complaint || run.complaint->is_of_signal(); }

CallStack symbolize(const PrintedStack& printed, origin::Symbols& symbols) {
  CallStack stack;
  for (const auto& [address, frame] : printed) {
    stack.push_back(
        {frame.offset ? symbols.frames_at(*frame.module, *frame.offset) : origin::Frames{frame}});
  }
  return stack;
}

void name_abort(std::string_view errors, Evidence& evidence) {
  constexpr std::string_view kAssertion = "assertion failed: ";
  constexpr std::string_view kException = "uncaught exception ";
  const std::string reason = reporting::explain_abort(errors);
  if (reason.starts_with(kAssertion)) {
    evidence.kind = "assertion-failure";
    evidence.detail = reason.substr(kAssertion.size());
    return;
  }
  if (reason.starts_with(kException)) {
    evidence.kind = "uncaught-exception";
    evidence.detail = reason.substr(kException.size(), reason.find(": ") - kException.size());
    return;
  }
  // glibc's last words.
  constexpr std::pair<const char*, const char*> kSigns[] = {
      {"double free detected", "double-free"},
      {"or corruption (fasttop)", "double-free"},
      {"or corruption (top)", "double-free"},
      {"or corruption (!prev)", "double-free"},
      {"stack smashing detected", "stack-smashing"},
      {"buffer overflow detected", "buffer-overflow"},
      {"corrupt", "heap-corruption"},
      {"(): invalid ", "heap-corruption"},
      {"(): unaligned ", "heap-corruption"}};
  const std::string said = last_line_of(errors);
  const auto* sign =
      std::ranges::find_if(kSigns, [&](const auto& known) { return holds(said, known.first); });
  evidence.kind = sign == std::end(kSigns) ? "abort" : sign->second;
}

void name_signal(int number, const Run& run, Evidence& evidence) {
  if (number == SIGABRT) {
    const std::size_t end =
        run.complaint ? run.errors.rfind(run.complaint->text) : run.errors.size();
    return name_abort(std::string_view{run.errors}.substr(0, end), evidence);
  }
  evidence.detail.clear();
  evidence.kind = number == SIGSEGV   ? "segmentation-fault"
                  : number == SIGBUS  ? "bus-error"
                  : number == SIGFPE  ? "arithmetic-error"
                  : number == SIGILL  ? "illegal-instruction"
                  : number == SIGTRAP ? "trap"
                                      : "bad-system-call";
}

// Of the frame that asked the sanitizer about the address, if tracing that may tell anything.
std::optional<std::size_t> find_checked_call(const Evidence& evidence) {
  origin::Frames outermost;
  for (const origin::Activation& call : evidence.stack) outermost.push_back(call.frames.back());
  const std::size_t index = reporting::count_sanitizer_frames(outermost);
  // In a function of the library, it is the size that is wrong.
  const bool is_worth_it =
      is_of_freed_memory(evidence.kind) || (is_overflow(evidence.kind) && index == 0);
  return is_worth_it && index < outermost.size() ? std::optional{index} : std::nullopt;
}

Result<> study_signal(Scene& scene, const item::Signal& signal, Evidence& evidence) {
  DREC_TRY(undo_wild_jump(scene, signal));
  evidence.stack = scene.stack();
  if (reporting::is_stack_overflow(signal, scene.registers(), evidence.stack.front().end)) {
    evidence.kind = "stack-overflow";
    return {};
  }
  evidence.origin = DREC_TRY(trace_fault(scene, signal));
  if (!evidence.origin) return {};
  const Origin::Value value = evidence.origin->value;
  evidence.kind = value == Origin::Value::kDivisor ? "division-error"
                  : value == Origin::Value::kNull  ? "null-pointer"
                                                   : "wild-pointer";
  return {};
}

}  // namespace

bool is_overflow(std::string_view kind) {
  return kind.ends_with("-buffer-overflow") || kind.ends_with("-buffer-underflow") ||
         kind == "unknown-crash";
}

bool is_of_freed_memory(std::string_view kind) {
  return kind == "heap-use-after-free" || kind == "double-free";
}

Evidence evidence_from(const Run& run, origin::Symbols& symbols) {
  Evidence evidence;
  if (!run.complaint) {
    name_signal(run.crash_signal(), run, evidence);
    return evidence;
  }
  const Complaint& complaint = *run.complaint;
  return {complaint.kind,
          complaint.variable,
          symbolize(complaint.stack, symbols),
          frames_of(symbolize(complaint.deallocation, symbols)),
          frames_of(symbolize(complaint.allocation, symbols)),
          complaint.object};
}

bool needs_replay(const Run& run, const Evidence& evidence) {
  return is_told_by_signal(run) || find_checked_call(evidence);
}

Result<> add_replay(const Run& run, const Descriptor& log, const CampaignOptions& campaign,
                    origin::Symbols& symbols, Evidence& evidence) {
  origin::Visit visit{.log = path_to(log),
                      .may_handle_sigsegv = campaign.may_handle_sigsegv,
                      .stop = campaign.stop};
  if (!is_told_by_signal(run)) {
    const std::optional<std::size_t> call = find_checked_call(evidence);
    if (!call) return {};
    const origin::Refusal refusal{run.complaint->stack[*call].address + 1, run.complaint->address,
                                  is_of_freed_memory(evidence.kind) ? evidence.object : Range{}};
    visit.pid = run.complaint->pid;
    // The program's own check calls the sanitizer only to fail. A free may have been there before.
    const Direction direction = *call == 0 ? Direction::kForward : Direction::kBackward;
    if (direction == Direction::kBackward) visit.event = UINT64_MAX;
    return Scene::visit(visit, symbols, [&](Scene& scene) -> Result<> {
      evidence.origin = DREC_TRY(trace_refusal(scene, direction, refusal));
      return {};
    });
  }
  const reporting::Survey survey = DREC_TRY(reporting::survey_log(visit.log));
  const reporting::ProcessHistory& culprit =
      survey.processes[find_blame(survey, {}, std::nullopt).culprit];
  evidence.is_false_alarm =
      !culprit.crash_signal && !run.complaint && run.ending.kind == Ending::Kind::kExited;
  if (evidence.is_false_alarm) return {};
  if (!culprit.crash_signal) return failure("no process of it gets a signal");
  const item::Signal& signal = culprit.crash_signal->signal;
  name_signal(signal.number, run, evidence);
  visit.pid = culprit.info.pid;
  visit.event = culprit.crash_signal->event;
  return Scene::visit(visit, symbols,
                      [&](Scene& scene) { return study_signal(scene, signal, evidence); });
}

}  // namespace drec::triaging
