#include "workflows/report/examination.h"

#include <unistd.h>

#include "base/error.h"
#include "base/x86_64/own_traps.h"
#include "tracer/control/page_cache.h"
#include "workflows/report/own_code.h"

namespace drec::reporting {

Examination::Examination(const Survey& survey, std::vector<std::filesystem::path> debug_folders)
    : survey_(survey), modules_(std::move(debug_folders)) {
  for (ProcessIndex index = 0; index < survey.processes.size(); ++index) {
    if (const std::optional<StreamPlace> end = survey.processes[index].end) {
      ends_.emplace(std::pair{end->stream, end->items}, index);
    }
  }
}

void Examination::aim_at(const std::vector<Target>& targets, Extent extent) {
  extent_ = extent;
  streams_.clear();
  targets_.clear();
  for (const Target& target : targets) {
    targets_[target.process] = target;
    snapshots_.erase(target.process);
    if (target.event) event_target_ = target;
  }
  targets_left_ = targets_.size();
}

const Snapshot* Examination::snapshot_of(ProcessIndex process) const {
  const auto found = snapshots_.find(process);
  return found == snapshots_.end() ? nullptr : &found->second;
}

Examination::Stream& Examination::stream_of(StreamId id) {
  const std::lock_guard lock{streams_mutex_};
  return streams_[id];
}

Result<> Examination::between_items(StreamId id, ReplayedSpace& space, std::uint64_t done,
                                    const Item* next) {
  Stream& stream = stream_of(id);
  stream.space = &space;
  stream.writes.clear();
  if (const auto signal = std::exchange(stream.last_item_signal, std::nullopt)) {
    DREC_TRY(note_signal(stream, *signal));
  }
  const auto [first, last] = ends_.equal_range({id, done});
  for (auto end = first; end != last; ++end) DREC_TRY(see_off(stream, end->second));

  if (next == nullptr) {
    const std::lock_guard lock{streams_mutex_};
    streams_.erase(id);
  } else if (const auto* calls = std::get_if<item::Calls>(next); calls && wants_payloads()) {
    expect_writes(stream, *calls);
  } else if (const auto* signal = std::get_if<item::Signal>(next)) {
    if (is_crash_signal(signal->number)) stream.last_item_signal = *signal;
  }
  return {};
}

// The runtime passes on the bytes of many calls at once, without saying whose they are.
void Examination::expect_writes(Stream& stream, const item::Calls& calls) {
  RecordReader reader{calls.records.data(), calls.records.data() + calls.records.size()};
  DecodedCall call;
  for (std::uint32_t done = 0; done < calls.count && decode_call(reader, call); ++done) {
    const std::uint64_t descriptor = call.head.call.args[0];
    for (const Piece& piece : call.inputs) {
      if (!is_payload(piece.kind) || piece.range.empty()) continue;
      const bool is_shown =
          is_output(piece.kind) || descriptor == STDOUT_FILENO || descriptor == STDERR_FILENO;
      stream.writes.push_back(
          {{stream.space->state.events + done + 1, descriptor, is_shown}, piece.range.size});
    }
  }
}

void Examination::on_payload(StreamId id, ByteView bytes) {
  Stream& stream = stream_of(id);
  Transcript& transcript = stream.transcripts[stream.space->state.tasks.pid()];
  std::string_view rest = text_in(bytes);
  while (!rest.empty() && !stream.writes.empty()) {
    ExpectedWrite& expected = stream.writes.front();
    const std::string_view part = rest.substr(0, expected.bytes_left);
    transcript.add(expected.write, part, [&] { return is_sanitized(stream); });
    rest.remove_prefix(part.size());
    expected.bytes_left -= part.size();
    if (expected.bytes_left == 0) stream.writes.pop_front();
  }
}

bool Examination::is_sanitized(Stream& stream) {
  if (!stream.is_sanitized) {
    Modules modules;  // Its own, so that the files are not held for the rest of the replay.
    const LoadedFiles files = stream.space->loaded_files();
    stream.is_sanitized = has_sanitizer(files.mappings, modules);
  }
  return *stream.is_sanitized;
}

Result<> Examination::note_signal(Stream& stream, const item::Signal& signal) {
  constexpr std::size_t kMostKept = 8;
  ReplayedSpace& space = *stream.space;
  std::vector<TakenSignal>& taken = stream.signals[space.state.tasks.tid()];
  const Registers registers = DREC_TRY(space.host.task().registers());
  // The same code now faults on other memory, so a handler has mended the earlier fault.
  std::erase_if(taken, [&](const TakenSignal& earlier) {
    return earlier.registers.ip() == registers.ip() && earlier.registers.sp() == registers.sp() &&
           signal.origin == item::Signal::Origin::kFault &&
           earlier.signal.address != signal.address;
  });
  if (taken.size() == kMostKept) taken.erase(taken.begin());
  taken.push_back({signal, registers, space.state.events});
  return {};
}

Result<> Examination::see_off(Stream& stream, ProcessIndex process) {
  const ProcessHistory& history = survey_.processes[process];
  const auto target = targets_.find(process);
  const bool is_target = target != targets_.end();
  if (auto said = stream.transcripts.extract(RecordedTid{history.info.pid});
      said && (is_target || history.exit_status() != 0 || said.mapped().report())) {
    const std::lock_guard lock{findings_mutex_};
    transcripts_[process] = std::move(said.mapped());
  }
  return is_target && !target->second.event ? examine(stream, target->second) : Result<>{};
}

bool Examination::watches(StreamId id, EventRange events) const {
  return event_target_ && survey_.processes[event_target_->process].end->stream == id &&
         events.first <= event_target_->event && event_target_->event <= events.last;
}

Result<> Examination::after_event(ReplayedSpace& /*space*/, std::uint64_t event) {
  if (event != event_target_->event) return {};
  return examine(stream_of(survey_.processes[event_target_->process].end->stream), *event_target_);
}

Result<> Examination::examine(Stream& stream, const Target& target) {
  OwnTraps::lift();  // libdw may start threads.
  ReplayedSpace& space = *stream.space;
  const ProcessHistory& history = survey_.processes[target.process];
  const LoadedFiles files = space.loaded_files();
  const PageCache memory{space.host.memory()};
  StoppedProcess process{survey_, history, {}, memory, files.mappings, modules_};
  Circumstances now{
      stream.signals, {}, space.state.tasks.tid(), /*is_end=*/!target.event, target.allocation};
  if (now.is_end) {
    now.open_calls = history.open_calls;
    now.acting_thread = history.was_cut_short() ? std::nullopt : history.ending_thread;
  }
  for (const auto& [tid, task] : space.state.tasks.all()) {
    if (raw(task.pid) != history.info.pid) continue;
    process.threads[tid] =
        task.saved ? task.saved->general : DREC_TRY(space.host.task().registers());
    if (task.entered_call) now.open_calls.emplace(tid, task.entered_call->call);
  }

  const std::lock_guard lock{findings_mutex_};
  held_files_.insert(files.held.begin(), files.held.end());
  snapshots_[target.process] = take_snapshot(process, now);
  return --targets_left_ == 0 && extent_ == Extent::kUpToTargets ? end_replay() : Result<>{};
}

}  // namespace drec::reporting
