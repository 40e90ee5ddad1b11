// Running a thread off the recorded path. Nothing that it does is checked, and no call of its
// reaches the kernel: a few are emulated, so that printf and malloc work.
#pragma once

#include "replayer/timeline/stops.h"
#include "replayer/timeline/travel.h"

namespace drec {

class Excursion {
 public:
  using Output = std::function<void(Channel, ByteView)>;

  static Result<Excursion> begin(Travel& travel, RecordedTid thread, Output output);
  // Returns the playhead to where it was.
  Result<> end() && { return travel_.playhead().thaw(origin_); }

  RecordedTid thread() const { return thread_; }
  const RemoteMemory& memory_at_origin() const {
    return origin_.route().memory_of(travel_.playhead().program().stream);
  }

  Result<Halt> resume(const Stops& stops, bool steps);
  Result<> write_memory(GuestAddress address, ByteView bytes);
  Result<> set_registers(Registers registers);
  Result<> set_extended_registers(const ExtendedRegisters& registers);

 private:
  Excursion(Travel& travel, Playhead::Frozen origin, RecordedTid thread, Output output);

  // Nothing, if the thread can go on.
  Result<std::optional<Halt>> take_event(const RunEnd& end);
  Result<std::optional<Halt>> take_call(const CallSite& site);
  Result<std::int64_t> answer(const Call& call);
  Result<std::int64_t> change_map(const Call& call);
  std::int64_t write(std::uint64_t descriptor, Range bytes) const;
  void note_change(Range range);

  Travel& travel_;
  Playhead::Frozen origin_;
  Runner& runner_;
  HostProcess& host_;
  RecordedTid thread_;
  Output output_;
};

}  // namespace drec
