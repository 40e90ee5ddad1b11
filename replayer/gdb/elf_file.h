// What the server itself needs to know of a program or library. The bytes may be anything.
#pragma once

#include <elf.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"

struct Elf;

namespace drec::gdb {

// A file that is absent, or is not ELF, has nothing.
class ElfFile {
 public:
  explicit ElfFile(std::shared_ptr<const Descriptor> file);

  std::uint64_t entry_point() const;
  std::optional<Elf64_Phdr> segment(std::uint32_t type) const;
  // The loader's path, as the program names it. Empty if it is static.
  std::string interpreter() const;
  // The address of one that the file defines.
  std::optional<std::uint64_t> symbol(std::string_view name) const;

 private:
  std::shared_ptr<const Descriptor> file_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
};

}  // namespace drec::gdb
