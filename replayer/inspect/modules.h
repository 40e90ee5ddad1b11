// What the mapped files say about addresses.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "replayer/inspect/elf_module.h"
#include "replayer/inspect/stack.h"
#include "replayer/inspect/variables.h"

namespace drec {

struct Site {
  std::vector<StackFrame> frames{StackFrame{}};  // With the inlined calls, innermost first.
  ElfModule::Rules rules{nullptr, std::free};
};

// Opens only the files that it is led to, and looks at each place in them once, whichever address
// spaces ask. Their descriptors must outlive it. `files` is always in order of address.
class Modules {
 public:
  // Looks for debug files in the system's folder alone.
  Modules() = default;
  // Also in these, and where the programs were.
  explicit Modules(std::vector<std::filesystem::path> debug_folders)
      : debug_folders_(std::move(debug_folders)) {}

  // Null unless it is a loadable ELF file.
  const ElfModule* of(const LoadedFile& mapping);
  const Site& site_at(std::span<const LoadedFile> files, GuestAddress address);
  // For an object in a global or static variable: "lock", "accounts[1].lock", or without DWARF
  // "accounts+0x38". A variable that is no larger than `size` is taken for the object itself.
  std::optional<std::string> name_object(std::span<const LoadedFile> files, GuestAddress address,
                                         std::uint64_t size);

 private:
  Site look_up(const LoadedFile& mapping, std::uint64_t offset);

  std::optional<std::vector<std::filesystem::path>> debug_folders_;
  std::map<const Descriptor*, std::optional<ElfModule>> modules_;
  std::map<std::pair<const Descriptor*, std::uint64_t>, Site> sites_;
  std::map<const ElfModule*, Variables> variables_;
  Site nowhere_;
};

}  // namespace drec
