#include "tracer/record/faults/loader.h"

#include <elf.h>

#include "base/error.h"
#include "base/process_maps.h"

namespace drec {

Result<> await_program_entry(StoppedGuest& guest) {
  AddressSpace& space = guest.space;
  space.program_entry = GuestAddress{DREC_TRY(read_auxiliary_value(guest.task.tid, AT_ENTRY))};
  const std::optional<std::uint8_t> first = space.memory.read<std::uint8_t>(space.program_entry);
  if (!first) return {};
  return space.breakpoints.plant(space.program_entry, *first, {Breakpoint::Use::kProgramEntry});
}

bool is_loading(const AddressSpace& space) {
  const Breakpoint* entry = space.breakpoints.at(space.program_entry);
  return entry != nullptr && entry->use == Breakpoint::Use::kProgramEntry;
}

// Musl's loader is also its C library, and goes by another name.
bool is_loader_at_work(const StoppedGuest& guest, GuestAddress code) {
  if (is_loading(guest.space)) return true;
  const FileMapping* mapping = guest.space.mappings.find(code);
  if (mapping == nullptr) return false;
  const std::string_view path = guest.recorder.files.at(mapping->file).path;
  const std::string_view name = path.substr(path.rfind('/') + 1);
  return name.starts_with("ld-linux") || name.starts_with("ld-2.");
}

}  // namespace drec
