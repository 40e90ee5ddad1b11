#include "workflows/origin/scene.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "tracer/control/page_cache.h"
#include "tracer/control/supervisor_thread.h"

namespace drec::origin {

template <typename Wanted>
Result<bool> Scene::arrive(const Result<Halt>& halt) {
  if (!halt) return halt.error();
  if (const auto* diverged = std::get_if<halt::Diverged>(&*halt)) {
    return failure("its replay diverges at event {}", diverged->divergence.event);
  }
  if (std::holds_alternative<halt::Interrupted>(*halt)) return failure("drec was interrupted");
  registers_ = DREC_TRY(timeline_.registers(timeline_.current_thread()));
  return std::holds_alternative<Wanted>(*halt);
}

Result<> Scene::visit(const Visit& visit, Symbols& symbols,
                      const std::function<Result<>(Scene&)>& study) {
  constexpr std::uint64_t kMemoryBudget = std::uint64_t{256} << 20;  // There is one for each job.
  return run_on_supervisor_thread<void>([&]() -> Result<> {
    const std::unique_ptr<Timeline> timeline =
        DREC_TRY(Timeline::open(visit.log, {.pid = RecordedTid{visit.pid},
                                            .memory_budget = kMemoryBudget,
                                            .may_handle_sigsegv = visit.may_handle_sigsegv}));
    const std::stop_callback on_stop{visit.stop, [&] { timeline->interrupt(); }};
    timeline->pass_signals(UINT64_MAX);
    Scene scene{*timeline, symbols};
    DREC_TRY(scene.arrive<halt::Stepped>(visit.event ? timeline->go_to_event(*visit.event)
                                                     : timeline->go_to_start()));
    DREC_TRY(scene.read_mappings());
    return study(scene);
  });
}

Result<> Scene::read_mappings() {
  mappings_ = DREC_TRY(timeline_.mappings());
  files_.clear();
  for (const TimelineMapping& mapping : mappings_) {
    if (mapping.path.empty() || (mapping.protection & PROT_EXEC) == 0) continue;
    files_.push_back({mapping.range, mapping.offset, symbols_.open(mapping.path), mapping.path,
                      /*is_executable=*/true});
  }
  return {};
}

std::size_t Scene::read_some(GuestAddress address, MutableByteView out) const {
  const Bytes bytes = timeline_.read_memory({address, out.size()});
  std::ranges::copy(bytes, out.begin());
  return bytes.size();
}

GuestInstruction Scene::decode(GuestAddress address) const {
  const Bytes code = timeline_.read_memory({address, GuestInstruction::kBytesToDecode});
  return GuestInstruction::decode(code, address, /*clears_save_area=*/false);
}

std::optional<std::uint64_t> Scene::read(Range bytes) const {
  std::uint64_t value = 0;
  const MutableByteView out = mutable_bytes_of(value).first(std::min(bytes.size, sizeof value));
  return read_some(bytes.start, out) == out.size() ? std::optional{value} : std::nullopt;
}

CallStack Scene::stack(std::size_t most_calls) const {
  const MemoryReader& memory = *this;
  return symbols_.unwind(registers_, PageCache{memory}, files_, most_calls);
}

Range Scene::function() const {
  const StackFrame here = stack(1).front().frames.front();
  const std::optional<CodeRange> bounds = symbols_.function_around(here);
  if (!bounds) return {};
  return {registers_.ip() - (*here.offset - bounds->begin), bounds->size()};
}

bool Scene::allows(GuestAddress address, int protection) const {
  return std::ranges::any_of(mappings_, [&](const TimelineMapping& mapping) {
    return mapping.range.contains(address) && (mapping.protection & protection) != 0;
  });
}

Result<bool> Scene::step(Direction direction) {
  return arrive<halt::Stepped>(timeline_.resume(direction, timeline_.current_thread()));
}

Result<bool> Scene::go_back_to_write(Range bytes) {
  timeline_.add_watchpoint({bytes});
  const Result<Halt> halt = timeline_.resume(Direction::kBackward);
  timeline_.remove_watchpoint({bytes});
  return arrive<halt::Watch>(halt);
}

Result<bool> Scene::go_to_any(Direction direction, std::span<const GuestAddress> instructions,
                              const BreakCondition& condition) {
  Result<Halt> halt = Halt{halt::Exec{}};
  while (halt && std::holds_alternative<halt::Exec>(*halt)) {
    for (const GuestAddress address : instructions) timeline_.add_breakpoint(address, condition);
    halt = timeline_.resume(direction);
  }
  for (const GuestAddress address : instructions) timeline_.remove_breakpoint(address);
  if (halt && direction == Direction::kForward) DREC_TRY(read_mappings());
  return arrive<halt::Breakpoint>(halt);
}

}  // namespace drec::origin
