#include "replayer/gdb/served_files.h"

#include <endian.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "replayer/gdb/packets.h"

namespace drec::gdb {
namespace {

constexpr std::size_t kMaxOpenFiles = 16384;

// The protocol's numbers for these are also Linux's.
std::string file_error(int code) { return fmt::format("F-1,{:x}", code); }

std::string file_data(ByteView bytes) {
  return fmt::format("F{:x};{}", bytes.size(), escape(text_in(bytes)));
}

// The protocol's `struct stat`, which is big-endian.
struct [[gnu::packed]] FileStatus {
  std::uint32_t device, inode, mode, links, owner, group, special_device;
  std::uint64_t size, block_size, blocks;
  std::uint32_t accessed, modified, changed;
};

std::string describe_mapping(const TimelineMapping& mapping, GuestAddress vdso) {
  const auto letter = [&](int bit, char name) {
    return (mapping.protection & bit) != 0 ? name : '-';
  };
  return fmt::format("{:x}-{:x} {}{}{}{} {:08x} 00:00 {} {}\n", mapping.range.start.value(),
                     mapping.range.end().value(), letter(PROT_READ, 'r'), letter(PROT_WRITE, 'w'),
                     letter(PROT_EXEC, 'x'), mapping.shared ? 's' : 'p', mapping.offset,
                     mapping.path.empty() ? 0 : 1,
                     mapping.range.start == vdso ? "[vdso]" : printable(mapping.path));
}

Result<Descriptor> create_memory_map(Timeline& timeline) {
  const GuestAddress vdso{auxiliary_value(timeline.program(), AT_SYSINFO_EHDR)};
  std::string text;
  for (const TimelineMapping& mapping : DREC_TRY(timeline.mappings())) {
    text += describe_mapping(mapping, vdso);
  }
  Descriptor file = DREC_TRY(Descriptor::create_in_memory("maps"));
  DREC_TRY(file.write_at(0, bytes_in(text)));
  return file;
}

bool is_debug_file(const std::string& name) {
  return name.starts_with("/usr/lib/debug/") && name.find("/..") == std::string::npos &&
         name.find('\0') == std::string::npos;
}

}  // namespace

Result<Descriptor> ServedFiles::open_unrecorded(const std::string& name) {
  if (name.starts_with("/proc/") && name.ends_with("/maps")) return create_memory_map(timeline_);
  if (is_debug_file(name)) return Descriptor::open(name, O_RDONLY | O_NONBLOCK);
  return failure("{} is not served", printable(name));
}

std::string ServedFiles::open(const request::OpenFile& request) {
  if (!request.read_only) return file_error(EROFS);
  if (open_.size() >= kMaxOpenFiles) return file_error(EMFILE);
  std::shared_ptr<const Descriptor> file = names_.open(request.name);
  if (!file) {
    Result<Descriptor> other = open_unrecorded(request.name);
    if (!other) return file_error(ENOENT);
    file = std::make_shared<const Descriptor>(*std::move(other));
  }
  open_[++last_handle_] = std::move(file);
  return fmt::format("F{:x}", last_handle_);
}

std::string ServedFiles::read(const request::ReadFile& request) const {
  const auto file = open_.find(request.handle);
  if (file == open_.end()) return file_error(EBADF);
  Bytes bytes(std::min(request.size, kMaxTransfer));
  const Result<std::size_t> count = file->second->read_at(request.offset, bytes);
  return count ? file_data(ByteView{bytes}.first(*count)) : file_error(EINVAL);
}

std::string ServedFiles::describe(const request::DescribeFile& request) const {
  const auto file = open_.find(request.handle);
  if (file == open_.end()) return file_error(EBADF);
  const Result<std::uint64_t> size = file->second->size();
  if (!size) return file_error(EINVAL);
  FileStatus status{};
  status.mode = htobe32(S_IFREG | S_IRUSR);
  status.size = htobe64(*size);
  return file_data(bytes_of(status));
}

std::string ServedFiles::close(const request::CloseFile& request) {
  return open_.erase(request.handle) > 0 ? "F0" : file_error(EBADF);
}

}  // namespace drec::gdb
