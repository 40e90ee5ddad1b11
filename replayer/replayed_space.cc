#include "replayer/replayed_space.h"

#include <unistd.h>

#include "base/error.h"
#include "tracer/control/write_tracking.h"

namespace drec {
namespace {

// The faster process_vm_readv pins what it reads, for which the kernel copies each page that is
// shared with a fork.
class SparingReader final : public MemoryReader {
 public:
  explicit SparingReader(const Descriptor& memory) : memory_(memory) {}

  std::size_t read_some(GuestAddress address, MutableByteView out) const override {
    const ssize_t count =
        pread(memory_.get(), out.data(), out.size(), static_cast<off_t>(address.value()));
    return count < 0 ? 0 : static_cast<std::size_t>(count);
  }

 private:
  const Descriptor& memory_;
};

}  // namespace

ReplayedSpace::ReplayedSpace(HostProcess process, item::StartProgram program,
                             const ReplayedFiles& files)
    : host(std::move(process)),
      cores(host.tid()),
      budget(host.tid()),
      state{std::move(program)},
      files_(files) {}

AddressSpaceView ReplayedSpace::view() const {
  return {host.tid(), host.memory(), kRuntimeArea, [this](GuestAddress address) {
            const FileMapping* mapping = state.mappings.find(address);
            const ReplayedFile* file = mapping == nullptr ? nullptr : files_.find(mapping->file);
            return file == nullptr ? nullptr : &file->descriptor;
          }};
}

Result<std::vector<item::Position::Page>> ReplayedSpace::update_digest() {
  if (!std::exchange(asked_for_tracking_, true)) {
    if (auto tracker = DREC_TRY(start_write_tracking(host.task()))) {
      digest.track_writes(*std::move(tracker));
    }
  }
  const AddressSpaceView direct = view();
  if (!host.shares_pages_with_fork()) return digest.update(direct);
  const SparingReader sparing{host.memory().file()};
  return digest.update({direct.task, sparing, direct.excluded, direct.file_at});
}

void ReplayedSpace::replace_host(HostProcess fork) {
  const std::lock_guard lock{mutex_};
  if (!searching_) budget.pause();
  std::swap(host, fork);
  if (!searching_) budget.resume(host.tid());
  cores.replace_guest(host.tid());
  digest = {};  // A fork is not tracked.
  asked_for_tracking_ = false;
}

void ReplayedSpace::begin_search() {
  const std::lock_guard lock{mutex_};
  searching_ = true;
  cores.share();
  budget.pause();
}

void ReplayedSpace::end_search() {
  const std::lock_guard lock{mutex_};
  searching_ = false;
  budget.resume(host.tid());
}

void ReplayedSpace::tick() {
  const std::lock_guard lock{mutex_};
  cores.tick();
  if (searching_ || budget.is_spent()) kill(raw(host.tid()), SIGSTOP);
}

}  // namespace drec
