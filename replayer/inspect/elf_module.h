// A program or library, as far as unwinding and naming its frames needs it.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "replayer/inspect/debug_files.h"

namespace drec {

// All addresses are those in the file's program headers, wherever and however often it was loaded.
class ElfModule {
 public:
  using Rules = std::unique_ptr<Dwarf_Frame, void (*)(void*)>;

  struct DebugInfo {
    Dwarf* dwarf = nullptr;
    std::uint64_t bias = 0;  // How much lower the addresses are in `dwarf`.
  };

  struct Symbol {
    std::string name;          // Still mangled, and without a version.
    std::uint64_t offset = 0;  // Of the address that was asked about.
    std::uint64_t size = 0;
  };

  // Nothing unless the file is a loadable ELF file.
  static std::optional<ElfModule> open(const Descriptor& file, DebugSearch search = {});

  // Nothing unless the byte is loaded.
  std::optional<std::uint64_t> address_of_offset(std::uint64_t file_offset) const;
  // For the start of a mapping of code, which may begin ahead of its segment.
  std::optional<std::uint64_t> address_of_code_page(std::uint64_t file_offset) const;
  // Empty if there is none. It lives as long as the module.
  ByteView section(std::string_view name) const;
  // The call frame information there, or null.
  Rules rules_at(std::uint64_t address) const;
  std::optional<Symbol> symbol_around(std::uint64_t address) const;
  // The name of the function there, still mangled.
  std::optional<std::string> symbol_at(std::uint64_t address) const;
  std::optional<DebugInfo> debug_info() const;

 private:
  using Session = std::unique_ptr<Dwfl, void (*)(Dwfl*)>;

  ElfModule(std::unique_ptr<DebugSearch> search, Session session, Dwfl_Module* module)
      : search_(std::move(search)), session_(std::move(session)), module_(module) {}

  std::unique_ptr<DebugSearch> search_;  // The module points to it.
  Session session_;
  Dwfl_Module* module_;  // Owned by the session.
};

}  // namespace drec
