// From the address of a module's data to its name in the source.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "replayer/inspect/elf_module.h"

namespace drec {

class Variables {
 public:
  explicit Variables(const ElfModule& module) : module_(module) {}

  // As Modules::name_object, with an address in the module.
  std::optional<std::string> name_object(std::uint64_t address, std::uint64_t size);

 private:
  std::optional<Dwarf_Die> entry_at(std::uint64_t address);

  const ElfModule& module_;
  std::optional<std::map<std::uint64_t, Dwarf_Die>> entries_;  // Read when first needed.
};

}  // namespace drec
