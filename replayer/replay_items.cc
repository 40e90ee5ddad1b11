#include "replayer/replay_items.h"

#include "base/error.h"
#include "base/overloaded.h"
#include "hashcheck/memory_digest.h"
#include "replayer/execution_hashes.h"
#include "replayer/replay_calls.h"
#include "replayer/replay_traps.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

Result<> set_registers(StoppedTask& task, const item::SetRegisters& change) {
  task.set_registers(about_to_run(change.general));
  return change.extended ? write_extended_registers(task, *change.extended) : Result<>{};
}

Result<> plant_cpuid_traps(const HostProcess& host, const item::CpuidSites& sites) {
  if (host.cpuid_faults()) return {};
  for (const GuestAddress site : sites.addresses) DREC_TRY(plant_cpuid_trap(host.memory(), site));
  return {};
}

// What a consequence gives: it can fail, but not differ.
Result<Comparison> applied(const Result<>& result = {}) {
  if (!result) return result.error();
  return Comparison{};
}

Result<Comparison> check_memory(ReplayedSpace& space, const item::Digest& recorded) {
  const std::optional<DigestMismatch> differing = DREC_TRY(check_digest(space.view(), recorded));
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

}  // namespace

bool runs_to_trap(const Item& item) {
  const auto* signal = std::get_if<item::Signal>(&item);
  return is_any_of<item::Instruction, item::EnterCall>(item) ||
         (signal != nullptr && signal->origin == item::Signal::Origin::kFault);
}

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

Result<bool> change_file(ReplayedFiles& files, const Item& item) {
  if (const auto* write = std::get_if<item::WriteFile>(&item)) {
    DREC_TRY(files.write(*write));
  } else if (const auto* resize = std::get_if<item::ResizeFile>(&item)) {
    DREC_TRY(files.resize(*resize));
  } else if (const auto* clear = std::get_if<item::ClearFile>(&item)) {
    DREC_TRY(files.clear(*clear));
  } else if (const auto* close = std::get_if<item::CloseFile>(&item)) {
    files.close(close->file);
  } else {
    return false;
  }
  return true;
}

Result<> start_program(ReplayedSpace& space, const item::StartProgram& program) {
  space.state.tasks.start_first(program.pid, program.tid);
  // Where the recording could not trap cpuid in generated code, the replay must not either.
  return space.host.set_cpuid_faulting(program.cpuid_faulting);
}

Result<bool> MapChanges::take(ReplayedSpace& space, const ReplayedFiles& files, const Item& item) {
  const auto* remap = std::get_if<item::RemapMemory>(&item);
  const auto* discard = std::get_if<item::DiscardMemory>(&item);
  if (const auto* map = std::get_if<item::MapMemory>(&item)) {
    DREC_TRY(calls_.map(*map, map->file ? DREC_TRY(files.descriptor_of(*map->file)) : nullptr));
  } else if (const auto* unmap = std::get_if<item::UnmapMemory>(&item)) {
    DREC_TRY(calls_.unmap(unmap->range));
  } else if (const auto* protect = std::get_if<item::ProtectMemory>(&item)) {
    DREC_TRY(calls_.protect(*protect));
  } else if (remap != nullptr) {
    DREC_TRY(calls_.remap(*remap));
  } else if (discard != nullptr) {
    DREC_TRY(calls_.discard(*discard));
  } else {
    return false;
  }

  // A tracking digest must follow each change at once, and other streams see a hole in a file.
  constexpr std::size_t kMostWaiting = 256;
  const bool is_urgent =
      space.digest.tracks_writes() || (discard != nullptr && discard->punch_hole);
  if (!is_urgent && calls_.entries().size() < kMostWaiting) return true;
  Result<> issued = issue(space);
  if (!issued && remap != nullptr && space.digest.tracks_writes()) {
    // Tracked mappings can lack a merge that the recording had, and cannot be moved together.
    space.digest = {};
    return take(space, files, item);
  }
  DREC_TRY(std::move(issued));
  space.digest.follow(item);
  return true;
}

Result<> MapChanges::issue(ReplayedSpace& space) {
  return space.host.issue(std::exchange(calls_, {}));
}

Result<Comparison> replay_item(ReplayedSpace& space, const Item& item) {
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
          [&](const item::CpuTime& time) {
            space.state.cpu_time = time;
            return applied();
          },

          [&](const item::StartTask& start) { return applied(tasks.start(start, host.task())); },
          [&](const item::Switch& turn) { return applied(tasks.switch_to(turn, host.task())); },
          [](const item::FailedAllocation&) { return applied(); },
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
            return applied();
          },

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

}  // namespace drec
