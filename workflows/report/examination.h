// Follows a replay, listens to what its processes print, and takes snapshots of some.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "replayer/observer.h"
#include "replayer/replayed_space.h"
#include "workflows/report/snapshot.h"
#include "workflows/report/transcript.h"

namespace drec::reporting {

struct Target {
  ProcessIndex process = 0;
  std::optional<std::uint64_t> event{};    // In its last stream. Otherwise it is taken at its end.
  std::vector<GuestAddress> allocation{};  // See SanitizerReport.

  bool operator==(const Target&) const = default;
};

class Examination final : public ReplayObserver {
 public:
  enum class Extent { kWholeLog, kUpToTargets };  // Only the first gives transcripts.

  Examination(const Survey& survey, std::vector<std::filesystem::path> debug_folders);

  // Ahead of each replay. What earlier ones have found is kept.
  void aim_at(const std::vector<Target>& targets, Extent extent);

  // Null if the replay did not get there.
  const Snapshot* snapshot_of(ProcessIndex process) const;
  // Of the targets, and of all processes that failed or that a sanitizer reported on.
  const std::map<ProcessIndex, Transcript>& transcripts() const { return transcripts_; }

  bool wants_payloads() const override { return extent_ == Extent::kWholeLog; }
  void on_payload(StreamId id, ByteView bytes) override;
  Result<> between_items(StreamId id, ReplayedSpace& space, std::uint64_t done,
                         const Item* next) override;
  bool watches(StreamId id, EventRange events) const override;
  Result<> after_event(ReplayedSpace& space, std::uint64_t event) override;

 private:
  struct ExpectedWrite {
    Write write;
    std::uint64_t bytes_left = 0;
  };
  // Only the stream's own thread touches it.
  struct Stream {
    ReplayedSpace* space = nullptr;
    std::deque<ExpectedWrite> writes;  // Of the item being replayed.
    std::map<RecordedTid, Transcript> transcripts;
    std::optional<bool> is_sanitized;
    std::optional<item::Signal> last_item_signal;
    TakenSignals signals;
  };

  Stream& stream_of(StreamId id);
  static void expect_writes(Stream& stream, const item::Calls& calls);
  static Result<> note_signal(Stream& stream, const item::Signal& signal);
  bool is_sanitized(Stream& stream);
  Result<> see_off(Stream& stream, ProcessIndex process);
  Result<> examine(Stream& stream, const Target& target);

  const Survey& survey_;
  std::multimap<std::pair<StreamId, std::uint64_t>, ProcessIndex> ends_;
  std::map<ProcessIndex, Target> targets_;
  std::optional<Target> event_target_;
  Extent extent_ = Extent::kWholeLog;

  std::mutex streams_mutex_;
  std::map<StreamId, Stream> streams_;

  std::mutex findings_mutex_;
  std::set<std::shared_ptr<const ReplayedFile>> held_files_;  // For modules_.
  Modules modules_;
  std::map<ProcessIndex, Snapshot> snapshots_;
  std::map<ProcessIndex, Transcript> transcripts_;
  std::size_t targets_left_ = 0;
};

}  // namespace drec::reporting
