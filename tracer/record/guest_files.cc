#include "tracer/record/guest_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>
#include <filesystem>

#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"
#include "tracer/control/injector.h"
#include "tracer/record/domains/shared_files.h"

namespace drec {
namespace {

Result<MappedFile*> add_file(StoppedGuest& guest, Descriptor descriptor, FileIdentity identity,
                             std::string name) {
  close_unused_files(guest);
  watch_everywhere(guest.recorder, identity);
  if (guest.recorder.outputs.find(identity)) {
    guest.recorder.warnings.add(
        "the guest mapped its own stdout or stderr; the replay prints only what it wrote by "
        "descriptor, and diverges if it read that through the mapping");
  }
  MappedFile* file =
      DREC_TRY(guest.recorder.files.add(std::move(descriptor), identity, std::move(name)));
  guest.space.open(*file);
  return file;
}

}  // namespace

std::optional<struct stat> status_of(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return status;
}

std::string link_target(const std::string& path) {
  std::error_code no_link;
  std::string target = std::filesystem::read_symlink(path, no_link);
  return no_link ? path : target;
}

std::string GuestDescriptor::path() const { return proc_path(task, fmt::format("fd/{}", number)); }

Result<GuestDescriptor::State> GuestDescriptor::state() const {
  const std::string text =
      DREC_TRY(read_whole_file(proc_path(task, fmt::format("fdinfo/{}", number))));
  State state;
  unsigned flags = 0;
  if (std::sscanf(text.c_str(), "pos: %" SCNu64 " flags: %o", &state.position, &flags) != 2) {
    return failure("cannot understand the kernel's fdinfo of descriptor {}", number);
  }
  state.flags = static_cast<int>(flags);
  return state;
}

std::optional<FileIdentity> identity_of_own_memory(const AddressSpace& space) {
  struct stat status {};
  if (fstat(space.memory.file().get(), &status) != 0) return std::nullopt;
  return identity_of(status);
}

Result<MappedFile*> open_mapped_file(StoppedGuest& guest, const std::string& path, Range range,
                                     std::uint64_t offset) {
  const std::optional<struct stat> status = status_of(path);
  const FileIdentity identity = status ? identity_of(*status) : FileIdentity{};
  // One that another process has written, such as a linker's output, can be analysed afresh.
  const MappedFile* earlier = guest.recorder.files.find(identity);
  if (earlier != nullptr && earlier->live) find_file_in_use(guest, identity);
  MappedFile* known = guest.recorder.files.find_unchanged(identity);
  if (known != nullptr && !known->copied) {
    guest.space.open(*known);
    return known;
  }

  const std::string name = path.starts_with("/proc/") ? link_target(path) : path;
  if (status && S_ISREG(status->st_mode)) {
    // Without O_NONBLOCK, a lease of the guest's would make this wait for the guest.
    if (Result<Descriptor> file = Descriptor::open(path, O_RDONLY | O_NONBLOCK)) {
      return add_file(guest, *std::move(file), identity, name);
    }
  }
  guest.recorder.warnings.add(
      fmt::format("the guest mapped {}, which drec cannot open as a file; it was copied once, and "
                  "the replay diverges if it changes other than through this mapping",
                  printable(name)));
  return copy_mapped_memory(guest, identity, name, range, offset);
}

Result<MappedFile*> add_anonymous_file(StoppedGuest& guest, Range range, int protection) {
  const std::string name = "[shared memory]";
  if (range.size > kSharedBytesAlwaysRead) {
    // Only a descriptor tells a digest where the holes are, so a memfd takes the mapping's place.
    Injector injector{guest.stopped};
    const char empty = 0;
    const std::int64_t number = DREC_TRY(injector.attempt(
        SYS_memfd_create, guest.space.runtime.place_in_scratch(bytes_of(empty)), MFD_CLOEXEC));
    const GuestDescriptor made{guest.task.tid, static_cast<int>(number)};
    Result<Descriptor> file = Descriptor::open(made.path(), O_RDWR);
    const std::optional<struct stat> status = made.status();
    const bool is_mapped =
        file && status && file->resize(range.size) &&
        !is_error(DREC_TRY(injector.attempt(SYS_mmap, range.start, range.size, protection,
                                            MAP_SHARED | MAP_FIXED, number, 0)));
    if (!is_error(number)) DREC_TRY(injector.attempt(SYS_close, number));
    if (is_mapped) return add_file(guest, *std::move(file), identity_of(*status), name);
  }
  Descriptor zeros = DREC_TRY(Descriptor::create_in_memory("drec-zeros"));
  DREC_TRY(zeros.resize(range.size));
  close_unused_files(guest);
  MappedFile* file = DREC_TRY(guest.recorder.files.add(std::move(zeros), {}, name));
  file->copied = true;
  guest.space.open(*file);
  return file;
}

Result<MappedFile*> copy_mapped_memory(StoppedGuest& guest, FileIdentity identity, std::string name,
                                       Range range, std::uint64_t offset) {
  constexpr std::uint64_t kStep = 16 * kPageSize;
  Descriptor copy = DREC_TRY(Descriptor::create_in_memory("drec-copy"));
  std::uint64_t size = 0;
  while (size < range.size) {
    const Bytes bytes =
        guest.space.memory.read_some(range.intersection({range.start + size, kStep}));
    if (bytes.empty()) break;
    if (std::any_of(bytes.begin(), bytes.end(), [](std::uint8_t byte) { return byte != 0; })) {
      DREC_TRY(copy.write_at(offset + size, bytes));
    }
    size += bytes.size();
  }
  DREC_TRY(copy.resize(offset + size));
  MappedFile* file = DREC_TRY(add_file(guest, std::move(copy), identity, std::move(name)));
  file->copied = true;
  return file;
}

}  // namespace drec
