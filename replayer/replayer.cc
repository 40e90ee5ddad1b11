#include "replayer/replayer.h"

#include "base/error.h"
#include "base/overloaded.h"
#include "hashcheck/memory_digest.h"
#include "replayer/divergence.h"
#include "replayer/replay_calls.h"
#include "replayer/replay_traps.h"
#include "replayer/search/position_search.h"
#include "tracer/control/supervisor_thread.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

using Clock = Ticker::Clock;

constexpr std::chrono::milliseconds kProgressInterval{250};

Result<> set_registers(StoppedTask& task, const item::SetRegisters& change) {
  task.set_registers(about_to_run(change.general));
  return change.extended ? write_extended_registers(task, *change.extended) : Result<>{};
}

Result<> plant_cpuid_traps(ReplayedSpace& space, const item::CpuidSites& sites) {
  if (space.state.cpuid_faults) return {};
  for (const GuestAddress site : sites.addresses) {
    DREC_TRY(plant_cpuid_trap(space.host.memory(), site));
  }
  return {};
}

// Tracked mappings can lack a merge that the recording had, and cannot be moved together.
Result<> remap(ReplayedSpace& space, const item::RemapMemory& change) {
  Result<> moved = space.host.remap(change);
  if (moved || !space.digest.tracks_writes()) return moved;
  space.digest = {};
  return space.host.remap(change);
}

// What a consequence gives: it can fail, but not differ.
Result<Comparison> applied(const Result<>& result = {}) {
  if (!result) return result.error();
  return Comparison{};
}

}  // namespace

Result<Replay> Replayer::run() {
  output_ = DREC_TRY(OutputPump::start(retried_event_ ? nullptr : options_.on_output));
  DREC_TRY(replay_items());
  result_.ending = log_.ending();
  if (result_.events > 0 || result_.divergence) result_.hashes.emplace_back("event");
  if (checked_memory_) result_.hashes.emplace_back("memory");
  if (result_.divergence) {
    result_.verdict = Verdict::kDiverged;
  } else {
    result_.truncation = DREC_TRY(log_.truncation());
    result_.verdict = result_.truncation.empty() ? Verdict::kFaithful : Verdict::kTruncated;
  }
  return result_;
}

Result<> Replayer::replay_items() {
  const auto ticker =
      DREC_TRY(Ticker::start(Clock::now() + CoreSharing::kTick, [this] { return tick(); }));
  while (!lost_file_) {
    const std::optional<StreamItem> next = DREC_TRY(log_.next());
    if (!next) break;
    if (std::holds_alternative<item::After>(next->item)) continue;  // The reader keeps that order.
    if (const auto* program = std::get_if<item::StartProgram>(&next->item)) {
      DREC_TRY(start_program(next->stream, *program));
      continue;
    }
    const auto found = spaces_.find(next->stream);
    if (found == spaces_.end()) {
      if (std::holds_alternative<item::CpuTime>(next->item)) continue;
      return make_error(ErrorKind::kBadLog, "the log has items for a program that is not running");
    }
    ReplayedSpace& space = *found->second;
    space.state.mappings.follow(next->item);
    space.state.events += count_events(next->item);
    space.budget.allow(space.state.cpu_time.nanoseconds, space.state.events);
    if (Comparison mismatch = DREC_TRY(replay_item(space, *next))) {
      result_.events = mismatch->event - 1;
      result_.divergence = DREC_TRY(explain(*std::move(mismatch), space, files_));
      break;
    }
    result_.events += count_events(next->item);
    report_progress();
  }
  return {};
}

Result<Comparison> Replayer::replay_item(ReplayedSpace& space, const StreamItem& next) {
  HostProcess& host = space.host;
  const std::uint64_t event = next.first_event;
  const auto end = [&] {
    end_stream(next.stream);
    return applied();
  };
  const auto remapped = [&](const Result<>& result) {
    space.digest.follow(next.item);
    return applied(result);
  };
  return std::visit(
      Overloaded{
          [&](const item::Calls& calls) {
            return replay_calls(space, calls, event, *output_, options_.fast_path);
          },
          [&](const item::Instruction& trap) { return replay_instruction(space, trap, event); },
          [&](const item::Signal& signal) { return replay_signal(space, signal, event); },
          [&](const item::Digest& digest) { return check_memory(space, digest); },
          [&](const item::Position& position) { return reach(space, position, event); },
          [&](const item::CpuTime& time) {
            space.state.cpu_time = time;
            return applied();
          },
          [&](const item::Exit&) { return end(); },
          [&](const item::LeaveByExec&) { return end(); },
          [&](const item::After&) { return applied(); },
          [&](const item::StartProgram&) { return applied(); },

          [&](const item::MapMemory& change) { return remapped(map(space, change)); },
          [&](const item::UnmapMemory& change) { return remapped(host.unmap(change.range)); },
          [&](const item::ProtectMemory& change) { return remapped(host.protect(change)); },
          [&](const item::RemapMemory& change) { return remapped(remap(space, change)); },
          [&](const item::DiscardMemory& change) { return remapped(host.discard(change)); },
          [&](const item::WriteMemory& change) {
            return applied(host.write(change.address, change.bytes));
          },
          [&](const item::CpuidSites& sites) { return applied(plant_cpuid_traps(space, sites)); },
          [&](const item::SetRegisters& change) {
            return applied(set_registers(host.task(), change));
          },
          [&](const item::SetStackLimit& limit) {
            host.set_stack_limit(limit.size);
            return applied();
          },
          [&](const item::PinToCore& pin) {
            space.cores.pin(pin.core);
            return applied();
          },

          [&](const item::OpenFile& change) -> Result<Comparison> {
            lost_file_ = !DREC_TRY(files_.open(change, log_));
            return applied();
          },
          [&](const item::WriteFile& change) { return applied(files_.write(change)); },
          [&](const item::ResizeFile& change) { return applied(files_.resize(change)); },
          [&](const item::ClearFile& change) { return applied(files_.clear(change)); },
          [&](const item::CloseFile& change) {
            files_.close(change.file);
            return applied();
          },
          [&](const item::Output& output) {
            output_->write(output.channel, output.bytes);
            return applied();
          },
      },
      next.item);
}

Result<> Replayer::start_program(StreamId stream, const item::StartProgram& program) {
  auto space = std::make_unique<ReplayedSpace>(DREC_TRY(HostProcess::start()), program, files_);
  space->cores.share();  // Rebuilding the address space is nothing but stops.
  // Where the recording could not trap cpuid in generated code, the replay must not either.
  if (program.cpuid_faulting) {
    Injector injector{space->host.task()};
    space->state.cpuid_faults = DREC_TRY(enable_cpuid_faulting(injector));
  }
  const std::lock_guard lock{spaces_mutex_};
  spaces_[stream] = std::move(space);
  return {};
}

void Replayer::end_stream(StreamId stream) {
  const std::lock_guard lock{spaces_mutex_};
  spaces_.at(stream)->cores.release();
  spaces_.erase(stream);
}

Result<> Replayer::map(ReplayedSpace& space, const item::MapMemory& change) {
  return space.host.map(change,
                        change.file ? DREC_TRY(files_.descriptor_of(*change.file)) : nullptr);
}

Result<Comparison> Replayer::reach(ReplayedSpace& space, const item::Position& position,
                                   std::uint64_t event) {
  if (event == retried_event_) output_ = DREC_TRY(OutputPump::start(options_.on_output));
  const bool is_wary = retried_event_ && event >= *retried_event_;
  SearchResult found = DREC_TRY(run_to_position(
      space, position, event, is_wary ? Checkpoints::kAlways : Checkpoints::kWhereLikelyToPay));
  if (found.lacked_checkpoint) event_to_retry_ = event;
  checked_memory_ = true;
  return std::move(found.mismatch);
}

Result<Comparison> Replayer::check_memory(ReplayedSpace& space, const item::Digest& recorded) {
  const std::optional<DigestMismatch> differing = DREC_TRY(check_digest(space.view(), recorded));
  checked_memory_ = true;
  if (!differing) return Comparison{};

  const auto show = [](std::uint64_t high, std::uint64_t low) {
    return fmt::format("memory with the digest {:016x}{:016x}", high, low);
  };
  std::string replayed = show(differing->high, differing->low);
  if (!differing->range.empty()) {
    replayed += fmt::format(", which first differs within {:#x}-{:#x}",
                            differing->range.start.value(), differing->range.end().value());
  }
  return Comparison{{std::max<std::uint64_t>(result_.events, 1), "memory",
                     show(recorded.high, recorded.low), replayed}};
}

void Replayer::report_progress() {
  if (!options_.on_progress || Clock::now() - last_progress_ < kProgressInterval) return;
  last_progress_ = Clock::now();
  options_.on_progress(result_.events, log_.total_events());
}

Clock::time_point Replayer::tick() {
  const std::lock_guard lock{spaces_mutex_};
  for (auto& [stream, space] : spaces_) space->tick();
  return Clock::now() + CoreSharing::kTick;
}

Result<Replay> replay(const std::filesystem::path& log, const ReplayOptions& options) {
  return run_on_supervisor_thread<Replay>([&]() -> Result<Replay> {
    for (std::optional<std::uint64_t> retried_event;;) {
      const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
      Replayer replayer{*reader, options, retried_event};
      Result<Replay> result = replayer.run();
      if (!result || retried_event || !replayer.event_to_retry()) return result;
      retried_event = replayer.event_to_retry();
    }
  });
}

}  // namespace drec
