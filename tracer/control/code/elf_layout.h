// Where an ELF file keeps its code and the tables that describe it. libelf would load each table
// whole, which for a large library is megabytes to look up a few functions.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracer/control/code/file_reader.h"

namespace drec {

struct LoadedRange {
  CodeRange offsets;
  std::uint64_t address = 0;  // Of its first byte, as linked.

  std::uint64_t address_of(std::uint64_t offset) const { return offset - offsets.begin + address; }
  std::uint64_t offset_of(std::uint64_t place) const { return place - address + offsets.begin; }
};

struct ElfLayout {
  // Nothing unless this is a 64-bit executable or library for `machine`, an EM_ constant.
  static std::optional<ElfLayout> read(FileReader& file, std::uint16_t machine);

  // The executable sections within executable segments, or without sections those segments.
  // Ascending and disjoint.
  std::vector<LoadedRange> code;
  std::vector<LoadedRange> segments;
  std::optional<LoadedRange> eh_frame_hdr;
  std::optional<LoadedRange> eh_frame;
  CodeRange symbols;  // The full table, or else the dynamic one.
  CodeRange symbol_names;
};

// The range of `ranges` that holds the byte linked at `address`, or null.
const LoadedRange* find_address(const std::vector<LoadedRange>& ranges, std::uint64_t address);

}  // namespace drec
