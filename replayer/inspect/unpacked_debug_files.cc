#include "replayer/inspect/unpacked_debug_files.h"

#include <gelf.h>
#include <sys/sendfile.h>

#include <map>
#include <memory>
#include <mutex>

#include "base/file_version.h"

namespace drec {
namespace {

constexpr std::size_t kMostFiles = 16;
constexpr off_t kLargestFile = 16 << 20;
constexpr std::uint64_t kMostUnpackedBytes = 64 << 20;

// False if there was nothing to unpack, or too much.
bool unpack_in_place(const Descriptor& file) {
  const std::unique_ptr<Elf, int (*)(Elf*)> elf{elf_begin(file.get(), ELF_C_RDWR, nullptr),
                                                elf_end};
  std::uint64_t unpacked = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Chdr header{};
    if (gelf_getchdr(section, &header) == nullptr) continue;
    if (header.ch_size > kMostUnpackedBytes - unpacked || elf_compress(section, 0, 0) != 1) {
      return false;
    }
    unpacked += header.ch_size;
  }
  return unpacked > 0 && elf_update(elf.get(), ELF_C_WRITE) > 0;
}

Descriptor unpacked_copy(const Descriptor& file, off_t size) {
  Result<Descriptor> copy = Descriptor::create_in_memory("debug file");
  off_t offset = 0;
  if (!copy || sendfile(copy->get(), file.get(), &offset, size) != size ||
      !unpack_in_place(*copy)) {
    return {};
  }
  return *std::move(copy);
}

}  // namespace

Descriptor unpacked_if_in_demand(Descriptor debug_file) {
  struct Known {
    std::uint64_t requests = 0;
    Descriptor copy;
  };
  static std::mutex mutex;
  static std::map<FileVersion, Known> files;

  struct stat status {};
  if (fstat(debug_file.get(), &status) != 0 || status.st_size > kLargestFile ||
      !has_settled(status)) {
    return debug_file;
  }
  const std::lock_guard lock{mutex};
  if (files.size() == kMostFiles && !files.contains(version_of(status))) return debug_file;
  Known& known = files[version_of(status)];
  if (++known.requests == 2) known.copy = unpacked_copy(debug_file, status.st_size);
  Result<Descriptor> copy = known.copy.duplicate();
  return copy ? *std::move(copy) : std::move(debug_file);
}

}  // namespace drec
