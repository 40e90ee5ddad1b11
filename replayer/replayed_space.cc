#include "replayer/replayed_space.h"

#include <sys/mman.h>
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

ReplayedSpace::ReplayedSpace(HostProcess process, SpaceState initial, CoreSeat& core_seat,
                             const ReplayedFiles& files)
    : host(std::move(process)),
      seat(core_seat),
      budget(host.tid()),
      state(std::move(initial)),
      files_(files) {
  seat.set_host(host.tid(), state.pinned_core);
}

AddressSpaceView ReplayedSpace::view() const {
  // Each file is held until the next is asked for.
  auto file_at = [this,
                  file = std::shared_ptr<const ReplayedFile>{}](GuestAddress address) mutable {
    const FileMapping* mapping = state.mappings.find(address);
    file = mapping == nullptr ? nullptr : files_.find(mapping->file);
    return file ? &file->descriptor : nullptr;
  };
  return {host.tid(), host.memory(), kRuntimeArea, std::move(file_at)};
}

LoadedFiles ReplayedSpace::loaded_files() const {
  LoadedFiles loaded;
  for (const FileMapping& mapping : state.mappings.all()) {
    const auto& file = loaded.held.emplace_back(files_.find(mapping.file));
    if (!file) continue;
    loaded.mappings.push_back({mapping.range, mapping.offset, &file->descriptor, file->path,
                               (mapping.protection & PROT_EXEC) != 0});
  }
  return loaded;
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
  seat.set_host(host.tid(), state.pinned_core);
  digest = {};  // A fork is not tracked.
  asked_for_tracking_ = false;
}

void ReplayedSpace::pin_to_core(std::uint32_t core) {
  state.pinned_core = core;
  seat.set_host(host.tid(), core);
}

void ReplayedSpace::begin_search() {
  const std::lock_guard lock{mutex_};
  searching_ = true;
  budget.pause();
}

void ReplayedSpace::end_search() {
  const std::lock_guard lock{mutex_};
  searching_ = false;
  budget.resume(host.tid());
}

void ReplayedSpace::tick() {
  const std::lock_guard lock{mutex_};
  if (searching_ || budget.is_spent()) kill(raw(host.tid()), SIGSTOP);
}

void ReplayedSpace::kill_host() {
  const std::lock_guard lock{mutex_};
  kill(raw(host.tid()), SIGKILL);
}

}  // namespace drec
