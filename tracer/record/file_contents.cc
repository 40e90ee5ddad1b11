#include "tracer/record/file_contents.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"

namespace drec {

Result<> log_contents(AddressSpace& space, const MappedFile& file, std::uint64_t from,
                      std::uint64_t to) {
  while (from < to) {
    Bytes bytes(std::min<std::uint64_t>(to - from, item::kMaxBytes / 2));
    bytes.resize(DREC_TRY(file.descriptor.read_at(from, bytes)));
    if (bytes.empty()) break;
    const std::uint64_t offset = std::exchange(from, from + bytes.size());
    space.log(item::WriteFile{file.id, offset, std::move(bytes)});
  }
  return {};
}

Result<> log_size(AddressSpace& space, MappedFile& file) {
  const std::uint64_t before = std::exchange(file.size, DREC_TRY(file.descriptor.size()));
  if (file.size == before) return {};
  space.log(item::ResizeFile{file.id, file.size});
  // A mapping can store past the end of the last page. File systems differ in whether growth keeps
  // it.
  return log_contents(space, file, before, std::min(round_up_to_page(before), file.size));
}

Result<> log_all_contents(AddressSpace& space, const MappedFile& file) {
  if (file.size > 0) space.log(item::ClearFile{file.id, 0, file.size});
  const int descriptor = file.descriptor.get();
  for (off_t data = lseek(descriptor, 0, SEEK_DATA); data >= 0;) {
    const off_t hole = lseek(descriptor, data, SEEK_HOLE);
    if (hole <= data) return system_failure("find the data in a mapped file");
    DREC_TRY(log_contents(space, file, data, hole));
    data = lseek(descriptor, hole, SEEK_DATA);
  }
  return {};
}

}  // namespace drec
