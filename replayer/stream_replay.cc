#include "replayer/stream_replay.h"

#include "base/error.h"
#include "base/overloaded.h"
#include "hashcheck/memory_digest.h"
#include "replayer/execution_hashes.h"
#include "replayer/replay_calls.h"
#include "replayer/replay_traps.h"
#include "replayer/search/position_search.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

template <typename... Kinds>
bool is_any_of(const Item& item) {
  return (std::holds_alternative<Kinds>(item) || ...);
}

Result<> set_registers(StoppedTask& task, const item::SetRegisters& change) {
  task.set_registers(about_to_run(change.general));
  return change.extended ? write_extended_registers(task, *change.extended) : Result<>{};
}

Result<> plant_cpuid_traps(const HostProcess& host, const item::CpuidSites& sites) {
  if (host.cpuid_faults()) return {};
  for (const GuestAddress site : sites.addresses) DREC_TRY(plant_cpuid_trap(host.memory(), site));
  return {};
}

// Whether the guest runs up to it and stops by itself. For calls that depends on the task.
bool runs_to_trap(const Item& item) {
  const auto* signal = std::get_if<item::Signal>(&item);
  return is_any_of<item::Instruction, item::EnterCall>(item) ||
         (signal != nullptr && signal->origin == item::Signal::Origin::kFault);
}

// An event needs a task, and one that is in a call can only finish it.
Result<> check_turn(GuestTasks& tasks, const Item& item) {
  const auto* calls = std::get_if<item::Calls>(&item);
  const auto* signal = std::get_if<item::Signal>(&item);
  const bool runs = runs_to_trap(item) || is_any_of<item::Position>(item) ||
                    (calls != nullptr && calls->count != 1);
  if (!runs && calls == nullptr && signal == nullptr) return {};
  if (tasks.has_current() && !(runs && tasks.entered_call())) return {};
  return make_error(ErrorKind::kBadLog, "the log runs thread {}, which {}", raw(tasks.tid()),
                    tasks.has_current() ? "is in a system call" : "has ended");
}

// What a consequence gives: it can fail, but not differ.
Result<Comparison> applied(const Result<>& result = {}) {
  if (!result) return result.error();
  return Comparison{};
}

// For the items that need no address space. Nothing for the others.
std::optional<Result<>> apply_to_replay(Replayer& replayer, const Item& item) {
  using Applied = std::optional<Result<>>;
  ReplayedFiles& files = replayer.files();
  return std::visit(
      Overloaded{
          [&](const item::WriteFile& change) { return Applied{files.write(change)}; },
          [&](const item::ResizeFile& change) { return Applied{files.resize(change)}; },
          [&](const item::ClearFile& change) { return Applied{files.clear(change)}; },
          [&](const item::CloseFile& change) {
            files.close(change.file);
            return Applied{Result<>{}};
          },
          [&](const item::Output& output) {
            replayer.output().write(output.channel, output.bytes);
            return Applied{Result<>{}};
          },
          [](const auto&) { return Applied{}; },
      },
      item);
}

}  // namespace

StreamReplay::~StreamReplay() {
  if (space_) replayer_.forget(*space_);
}

Result<> StreamReplay::run(ForkedSpace* origin) {
  if (origin != nullptr) {
    open_space(DREC_TRY(HostProcess::adopt(std::move(origin->host))), std::move(origin->state));
  }
  const std::unique_ptr<StreamCursor> cursor = replayer_.log().read_stream(stream_);
  while (const std::optional<Item> item = DREC_TRY(cursor->next())) {
    DREC_TRY(show_observer(&*item));
    if (!DREC_TRY(take(*item))) return {};
    ++items_;
    replayer_.add_events(count_events(*item));
    if (!replayer_.order().count_item(stream_)) return {};
    // Only now, or its first item would have to wait for this one.
    if (auto begun = std::exchange(begun_, std::nullopt)) {
      DREC_TRY(replayer_.begin_stream(begun->id, std::move(begun->origin)));
    }
  }
  DREC_TRY(show_observer(nullptr));
  keep_host_as_spare();
  return {};
}

Result<> StreamReplay::show_observer(const Item* next) {
  ReplayObserver* const observer = replayer_.observer();
  if (observer == nullptr || !space_) return {};
  return observer->between_items(stream_, *space_, items_, next);
}

Result<bool> StreamReplay::take(const Item& item) {
  if (const auto* after = std::get_if<item::After>(&item)) {
    return replayer_.order().wait(*after, supervisor_.seat);
  }
  if (const auto* open = std::get_if<item::OpenFile>(&item)) return replayer_.files().open(*open);
  if (std::optional<Result<>> result = apply_to_replay(replayer_, item)) {
    DREC_TRY(*std::move(result));
    return true;
  }
  if (!space_) {
    if (const auto* program = std::get_if<item::StartProgram>(&item)) {
      DREC_TRY(start_program(*program));
    } else if (!is_any_of<item::CpuTime, item::Exit>(item)) {
      return make_error(ErrorKind::kBadLog, "the log has items for a program that is not running");
    }
    return true;
  }

  ReplayedSpace& space = *space_;
  space.state.mappings.follow(item);
  if (DREC_TRY(change_map(space, item))) return true;
  DREC_TRY(issue_map_changes(space));
  DREC_TRY(check_turn(space.state.tasks, item));
  space.budget.allow(space.state.cpu_time.nanoseconds, space.state.events + count_events(item));
  Comparison mismatch = DREC_TRY(replay_watched(space, item));
  for (const SlotKind kind : kSlotKinds) {
    if (std::exchange(space.checked_slots[raw(kind)], false)) replayer_.note_slot_check(kind);
  }
  if (mismatch) {
    DREC_TRY(replayer_.report(stream_, *std::move(mismatch), space));
    return false;
  }
  space.state.events += count_events(item);
  return true;
}

Result<Comparison> StreamReplay::replay_watched(ReplayedSpace& space, const Item& item) {
  const std::uint64_t event = space.state.events + 1;
  const EventRange events{event,
                          space.state.events + std::max<std::uint64_t>(count_events(item), 1)};
  ReplayObserver* const observer = replayer_.observer();
  const bool is_watched = observer != nullptr && observer->watches(stream_, events);
  if (const auto* calls = std::get_if<item::Calls>(&item)) {
    CallsSetting setting{replayer_.output(), replayer_.options().fast_path,
                         is_watched ? observer : nullptr};
    if (observer != nullptr && observer->wants_payloads()) {
      setting.on_payload = std::bind_front(&ReplayObserver::on_payload, observer, stream_);
    }
    return replay_calls(space, *calls, event, setting);
  }
  if (!is_watched) return replay_item(space, item);

  const bool is_position = std::holds_alternative<item::Position>(item);
  if (is_position) DREC_TRY(observer->before_run_to_position(space, event));
  if (runs_to_trap(item)) DREC_TRY(observer->before_run_to_event(space, event));
  if (Comparison mismatch = DREC_TRY(replay_item(space, item))) return mismatch;
  if (is_position) DREC_TRY(observer->at_position(space, event));
  if (count_events(item) > 0) DREC_TRY(observer->after_event(space, event));
  return Comparison{};
}

Result<Comparison> StreamReplay::replay_item(ReplayedSpace& space, const Item& item) {
  HostProcess& host = space.host;
  GuestTasks& tasks = space.state.tasks;
  const std::uint64_t event = space.state.events + 1;
  return std::visit(
      Overloaded{
          [&](const item::EnterCall& entry) { return enter_call(space, entry, event); },
          [&](const item::Instruction& trap) { return replay_instruction(space, trap, event); },
          [&](const item::Signal& signal) { return replay_signal(space, signal, event); },
          [&](const item::Digest& digest) { return check_memory(space, digest); },
          [&](const item::ExecutionHash& hash) -> Result<Comparison> {
            return check_execution_hash(space, hash, std::max<std::uint64_t>(space.state.events, 1),
                                        [] { return "this event"; });
          },
          [&](const item::Position& position) { return reach(space, position, event); },
          [&](const item::CpuTime& time) {
            space.state.cpu_time = time;
            return applied();
          },

          [&](const item::StartTask& start) { return applied(tasks.start(start, host.task())); },
          [&](const item::Switch& turn) { return applied(tasks.switch_to(turn, host.task())); },
          [&](const item::EndTask& end) {
            tasks.end_task(end.tid);
            return applied();
          },
          [&](const item::Exit& exit) {
            tasks.end_process(exit.pid);
            return applied();
          },
          [&](const item::LeaveByExec& exec) {
            tasks.end_process(exec.pid);
            begun_ = {exec.next};
            return applied();
          },
          [&](const item::Fork& fork_item) { return applied(fork(space, fork_item.copy)); },

          [&](const item::WriteMemory& change) {
            return applied(host.write(change.address, change.bytes));
          },
          [&](const item::CpuidSites& sites) { return applied(plant_cpuid_traps(host, sites)); },
          [&](const item::SetRegisters& change) {
            return applied(set_registers(host.task(), change));
          },
          [&](const item::SetStackLimit& limit) {
            host.set_stack_limit(limit.size);
            return applied();
          },
          [&](const item::PinToCore& pin) {
            space.pin_to_core(pin.core);
            return applied();
          },
          // Of the items that come here, that is a second StartProgram.
          [](const auto&) {
            return applied(make_error(ErrorKind::kBadLog, "the log starts a program twice"));
          },
      },
      item);
}

void StreamReplay::open_space(HostProcess host, SpaceState state) {
  space_ = std::make_unique<ReplayedSpace>(std::move(host), std::move(state), supervisor_.seat,
                                           replayer_.files());
  replayer_.watch(*space_);
}

Result<> StreamReplay::start_program(const item::StartProgram& program) {
  std::optional<HostProcess> spare = std::exchange(supervisor_.spare_host, std::nullopt);
  open_space(spare ? *std::move(spare) : DREC_TRY(HostProcess::start()), {});
  space_->state.tasks.start_first(program.pid, program.tid);
  // Where the recording could not trap cpuid in generated code, the replay must not either.
  return space_->host.set_cpuid_faulting(program.cpuid_faulting);
}

Result<> StreamReplay::fork(ReplayedSpace& space, StreamId copy) {
  ForkedSpace origin{DREC_TRY(space.host.fork_for_other_thread()), space.state.inherited_by_fork()};
  begun_ = {copy, std::make_shared<ForkedSpace>(std::move(origin))};
  return {};
}

void StreamReplay::keep_host_as_spare() {
  if (!space_ || supervisor_.spare_host) return;
  replayer_.forget(*space_);
  HostProcess host = std::move(space_->host);
  space_.reset();
  if (host.clear()) supervisor_.spare_host = std::move(host);
}

Result<bool> StreamReplay::change_map(ReplayedSpace& space, const Item& item) {
  const auto* remap = std::get_if<item::RemapMemory>(&item);
  const auto* discard = std::get_if<item::DiscardMemory>(&item);
  if (const auto* map = std::get_if<item::MapMemory>(&item)) {
    DREC_TRY(map_changes_.map(
        *map, map->file ? DREC_TRY(replayer_.files().descriptor_of(*map->file)) : nullptr));
  } else if (const auto* unmap = std::get_if<item::UnmapMemory>(&item)) {
    DREC_TRY(map_changes_.unmap(unmap->range));
  } else if (const auto* protect = std::get_if<item::ProtectMemory>(&item)) {
    DREC_TRY(map_changes_.protect(*protect));
  } else if (remap != nullptr) {
    DREC_TRY(map_changes_.remap(*remap));
  } else if (discard != nullptr) {
    DREC_TRY(map_changes_.discard(*discard));
  } else {
    return false;
  }

  // A tracking digest must follow each change at once, and other streams see a hole in a file.
  constexpr std::size_t kMostWaiting = 256;
  const bool is_urgent =
      space.digest.tracks_writes() || (discard != nullptr && discard->punch_hole);
  if (!is_urgent && map_changes_.entries().size() < kMostWaiting) return true;
  Result<> issued = issue_map_changes(space);
  if (!issued && remap != nullptr && space.digest.tracks_writes()) {
    // Tracked mappings can lack a merge that the recording had, and cannot be moved together.
    space.digest = {};
    return change_map(space, item);
  }
  DREC_TRY(std::move(issued));
  space.digest.follow(item);
  return true;
}

Result<> StreamReplay::issue_map_changes(ReplayedSpace& space) {
  return space.host.issue(std::exchange(map_changes_, {}));
}

Result<Comparison> StreamReplay::reach(ReplayedSpace& space, const item::Position& position,
                                       std::uint64_t event) {
  SearchResult found =
      DREC_TRY(run_to_position(space, position, event, replayer_.checkpoints_at(stream_, items_)));
  if (found.lacked_checkpoint) replayer_.ask_for_restart();
  replayer_.note_memory_check();
  return std::move(found.mismatch);
}

Result<Comparison> StreamReplay::check_memory(ReplayedSpace& space, const item::Digest& recorded) {
  const std::optional<DigestMismatch> differing = DREC_TRY(check_digest(space.view(), recorded));
  replayer_.note_memory_check();
  if (!differing) return Comparison{};

  const auto show = [](std::uint64_t high, std::uint64_t low) {
    return fmt::format("memory with the digest {:016x}{:016x}", high, low);
  };
  std::string replayed = show(differing->high, differing->low);
  if (!differing->range.empty()) {
    replayed += fmt::format(", which first differs within {:#x}-{:#x}",
                            differing->range.start.value(), differing->range.end().value());
  }
  return Comparison{{std::max<std::uint64_t>(space.state.events, 1), "memory",
                     show(recorded.high, recorded.low), replayed}};
}

}  // namespace drec
