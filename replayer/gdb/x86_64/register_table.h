// Which registers gdb is told of, and where drec keeps each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/x86_64/registers.h"

namespace drec::gdb {

// One of ExtendedRegisters::components.
struct Component {
  std::uint32_t index = 0;
  std::size_t size = 0;
};

inline constexpr std::size_t kX87Control = 0, kX87Status = 2, kX87Tags = 4, kX87Stack = 5;
inline constexpr std::size_t kX87Stride = 16;
inline constexpr Component kX87{0, kX87Stack + 8 * kX87Stride};

enum class Source {
  kGeneral,
  kComponent,
  kMxcsr,
  kTagWord,
  kNotKept,  // Reads as zero.
  kNoCall,   // orig_rax, by which gdb would restart a system call.
};

struct RegisterRow {
  std::string name;
  std::size_t size = 0;
  std::string_view type;
  Source source = Source::kNotKept;
  std::uint64_t Registers::*general = nullptr;
  Component component{};
  std::size_t offset = 0;  // In the component.
  std::size_t stored = 0;  // How many of its bytes are there.
};

// A register's number is its place here.
const std::vector<RegisterRow>& register_table();

}  // namespace drec::gdb
