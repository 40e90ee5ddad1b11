#include "replayer/replayer.h"

#include "base/error.h"
#include "replayer/divergence.h"
#include "replayer/stream_replay.h"
#include "replayer/x86_64/recorded_cpu.h"

namespace drec {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kTick{100};
constexpr int kTicksPerProgress = 3;

}  // namespace

Result<std::optional<Replay>> Replayer::run() {
  DREC_TRY(begin_stream(StreamId{0}, nullptr));
  wait_for_streams();
  order_.call_off();  // Whoever still waits does so for an item that will never come.
  supervisors_.reset();
  files_.reset();  // Now no other thread reads the log.
  if (wants_restart_) return {std::nullopt};
  if (error_) return *error_;
  return {DREC_TRY(conclude())};
}

void Replayer::wait_for_streams() {
  for (std::uint64_t ticks = 1; !order_.wait_for_standstill(Clock::now() + kTick); ++ticks) {
    cores_.tick();
    {
      const std::lock_guard lock{mutex_};
      for (ReplayedSpace* space : spaces_) space->tick();
    }
    if (options_.on_progress && ticks % kTicksPerProgress == 0) {
      options_.on_progress(events_, log_.total_events());
    }
  }
}

Result<Replay> Replayer::conclude() {
  Replay result;
  result.ending = log_.ending();
  if (divergences_.empty()) {
    result.events = events_;
    result.truncation = DREC_TRY(log_.truncation());
    result.verdict = result.truncation.empty() ? Verdict::kFaithful : Verdict::kTruncated;
  } else {
    result.divergence = DREC_TRY(find_first(std::move(divergences_), log_));
    std::optional<std::string>& cause = result.divergence->likely_cause;
    if (!cause) cause = blame_other_cpu(log_.header());
    result.events = result.divergence->event - 1;
    result.verdict = Verdict::kDiverged;
  }
  if (result.events > 0 || result.divergence) result.hashes.emplace_back("event");
  if (checked_memory_) result.hashes.emplace_back("memory");
  for (const SlotKind kind : {SlotKind::kEdges, SlotKind::kPath}) {
    if (checked_slots_[raw(kind)]) result.hashes.emplace_back(name_of(kind));
  }
  return result;
}

Result<> Replayer::begin_stream(StreamId stream, std::shared_ptr<ForkedSpace> origin) {
  SupervisorPool::Job job = [this, stream,
                             origin = std::move(origin)](PooledSupervisor& supervisor) {
    replay_stream(supervisor, stream, origin.get());
  };
  if (!order_.begin(stream)) {
    return make_error(ErrorKind::kBadLog, "the log begins stream {} twice", raw(stream));
  }
  Result<> started = supervisors_->start(std::move(job));
  if (!started) order_.end();
  return started;
}

void Replayer::replay_stream(PooledSupervisor& supervisor, StreamId stream, ForkedSpace* origin) {
  try {
    const Result<> result = StreamReplay{*this, supervisor, stream}.run(origin);
    if (!result) fail(result.error());
  } catch (const std::bad_alloc&) {
    fail(system_failure("allocate memory", ENOMEM));
  }
  order_.end();
}

void Replayer::watch(ReplayedSpace& space) {
  const std::lock_guard lock{mutex_};
  spaces_.insert(&space);
}

void Replayer::forget(ReplayedSpace& space) {
  const std::lock_guard lock{mutex_};
  spaces_.erase(&space);
}

// Under the lock, since explaining takes much memory and many streams may diverge at once.
Result<> Replayer::report(StreamId stream, Mismatch mismatch, ReplayedSpace& space) {
  const std::lock_guard lock{mutex_};
  if (is_called_off_) return {};
  divergences_.emplace(stream, DREC_TRY(explain(std::move(mismatch), space)));
  return {};
}

Checkpoints Replayer::checkpoints_at(StreamId stream, std::uint64_t items) const {
  if (observer_ != nullptr) return Checkpoints::kAlways;  // A restart would show it all twice.
  if (!earlier_pass_) return Checkpoints::kWhereLikelyToPay;
  const auto reached = earlier_pass_->find(stream);
  const bool was_found = reached != earlier_pass_->end() && items < reached->second;
  return was_found ? Checkpoints::kWhereLikelyToPay : Checkpoints::kAlways;
}

void Replayer::ask_for_restart() {
  const std::lock_guard lock{mutex_};
  if (earlier_pass_ || is_called_off_) return;
  wants_restart_ = true;
  call_off_locked();
}

// What fails after a divergence, or after the hosts were killed, may well do so for that reason.
void Replayer::fail(Error error) {
  const std::lock_guard lock{mutex_};
  if (is_called_off_ || !divergences_.empty()) return;
  error_ = std::move(error);
  call_off_locked();
}

void Replayer::call_off_locked() {
  is_called_off_ = true;
  order_.call_off();
  for (ReplayedSpace* space : spaces_) space->kill_host();
}

}  // namespace drec
