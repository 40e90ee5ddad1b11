// The process as it would look had drec never touched it.
#pragma once

#include "replayer/timeline/playhead.h"

namespace drec {

class GuestView final : public MemoryReader {
 public:
  explicit GuestView(const Playhead& playhead) : playhead_(playhead), space_(playhead.space()) {}

  std::size_t read_some(GuestAddress address, MutableByteView out) const override;
  // From a fork of the process.
  std::size_t read_from(const RemoteMemory& memory, GuestAddress address,
                        MutableByteView out) const;
  Result<Registers> registers(RecordedTid thread) const;
  Result<ExtendedRegisters> extended_registers(RecordedTid thread) const;
  Result<std::vector<TimelineMapping>> mappings(const ReplayedFiles& files) const;

  bool is_drec_memory(Range range) const;

 private:
  Result<const GuestTasks::Task*> task_of(RecordedTid thread) const;

  const Playhead& playhead_;
  ReplayedSpace& space_;
};

}  // namespace drec
