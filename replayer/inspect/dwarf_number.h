// Reading a numeric attribute of a DWARF entry.
#pragma once

#include <elfutils/libdw.h>

#include <optional>

namespace drec {

inline std::optional<Dwarf_Word> number_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

}  // namespace drec
