#include "base/process_maps.h"

#include <elf.h>
#include <sys/mman.h>
#include <cstring>

#include <sys/sysmacros.h>
#include <algorithm>
#include <charconv>

#include "base/descriptor.h"
#include "base/error.h"

namespace drec {
namespace {

std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

std::uint64_t to_number(std::string_view digits, int base) {
  std::uint64_t value = 0;
  std::from_chars(digits.begin(), digits.end(), value, base);
  return value;
}

MapsEntry parse_line(std::string_view line) {
  MapsEntry entry;
  const GuestAddress start{to_number(take_until(line, '-'), 16)};
  entry.range = Range::between(start, GuestAddress{to_number(take_until(line, ' '), 16)});
  for (const char right : take_until(line, ' ')) {
    if (right == 'r') entry.protection |= PROT_READ;
    if (right == 'w') entry.protection |= PROT_WRITE;
    if (right == 'x') entry.protection |= PROT_EXEC;
    if (right == 's') entry.shared = true;
  }
  entry.offset = to_number(take_until(line, ' '), 16);
  const auto major = static_cast<unsigned>(to_number(take_until(line, ':'), 16));
  entry.device = makedev(major, static_cast<unsigned>(to_number(take_until(line, ' '), 16)));
  entry.inode = to_number(take_until(line, ' '), 10);
  entry.name = line.substr(std::min(line.find_first_not_of(' '), line.size()));
  return entry;
}

}  // namespace

std::string proc_path(LiveTid task, std::string_view entry) {
  return fmt::format("/proc/{}/{}", raw(task), entry);
}

Result<std::vector<MapsEntry>> read_maps(LiveTid task) {
  const std::string text = DREC_TRY(read_whole_file(proc_path(task, "maps")));
  std::vector<MapsEntry> entries;
  for (std::string_view rest = text; !rest.empty();) {
    entries.push_back(parse_line(take_until(rest, '\n')));
  }
  return entries;
}

Result<std::uint64_t> read_auxiliary_value(LiveTid task, std::uint64_t type) {
  const std::string vector = DREC_TRY(read_whole_file(proc_path(task, "auxv")));
  Elf64_auxv_t entry{};
  for (std::size_t at = 0; at + sizeof entry <= vector.size(); at += sizeof entry) {
    std::memcpy(&entry, &vector[at], sizeof entry);
    if (entry.a_type == type) return std::uint64_t{entry.a_un.a_val};
  }
  return std::uint64_t{0};
}

}  // namespace drec
