// Lets a subclass run a task's legs once more, in copies of the replay that are then thrown away.
#pragma once

#include "replayer/blocks/leg.h"
#include "replayer/blocks/parting.h"
#include "replayer/checkpoint.h"

namespace drec {

class LegObserver : public ReplayObserver {
 public:
  explicit LegObserver(const PathStretch& stretch) : stretch_(stretch) {}

  bool watches(StreamId stream, EventRange events) const final;
  Result<> before_run_to_event(ReplayedSpace& space, std::uint64_t event) final;
  Result<> before_run_to_position(ReplayedSpace& space, std::uint64_t event) final;
  Result<> at_position(ReplayedSpace& space, std::uint64_t event) final;

 protected:
  struct Leg {
    ReplayedSpace& space;
    const InstrumentedCode& code;
    std::uint64_t event;
    std::optional<LegEnd> end;  // If that is a position.
    std::function<Result<>()> rewind;
  };

  // Whether it also wants the legs that pass no site.
  virtual bool wants_every_leg() const { return false; }
  virtual Result<> follow(const Leg& leg) = 0;

  const PathStretch& stretch_;

 private:
  bool is_wanted(EventRange events) const;
  bool is_wanted(const ReplayedSpace& space, std::uint64_t event) const;
  const InstrumentedCode& code_in(const ReplayedSpace& space);
  Result<> follow_from(Checkpoint& start, ReplayedSpace& space, std::uint64_t event,
                       const std::optional<LegEnd>& end);

  std::optional<Checkpoint> start_;  // Of the leg to a position.
  std::vector<FileMapping> mappings_;
  InstrumentedCode code_;  // In those.
};

}  // namespace drec
