// The program and the libraries that the process has at present, from the loader's own list.
#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "replayer/gdb/elf_file.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

// The part of a `struct link_map` that is the same for every loader.
struct LinkMapEntry {
  GuestAddress address;
  std::uint64_t bias = 0;
  GuestAddress dynamic_section;

  bool operator==(const LinkMapEntry&) const = default;
};

struct Module {
  enum class Role { kProgram, kLoader, kLibrary };
  Role role = Role::kLibrary;
  std::string path;    // As recorded: absolute, and without links.
  LinkMapEntry entry;  // Its address is null until the loader has listed it.
};

class Modules {
 public:
  explicit Modules(Timeline& timeline) : timeline_(timeline) {}

  // The program comes first. The vDSO, which has no file, is left out.
  Result<std::vector<Module>> list();
  // Cheaper than list(), and it changes whenever that does.
  std::vector<LinkMapEntry> link_map();
  // The name by which the program asks for its loader. Empty if it is static.
  const std::string& interpreter() { return program().interpreter; }
  // The path of the library that the loader lists under this name. Empty if there is none.
  std::string path_behind(const std::string& name);
  ElfFile file_of(const std::string& path);

 private:
  struct Program {
    std::uint32_t execs = 0;
    std::string interpreter;
    std::uint64_t bias = 0;
    Range dynamic_section;
    GuestAddress own_rendezvous;  // If it is its own loader.
  };

  const Program& program();
  GuestAddress find_rendezvous();

  Timeline& timeline_;
  std::optional<Program> program_;
};

// Zero if the auxiliary vector lacks that AT_* type.
std::uint64_t auxiliary_value(const TimelineProgram& program, std::uint64_t type);

template <typename T>
std::optional<T> read_value(Timeline& timeline, GuestAddress address) {
  const Bytes bytes = timeline.read_memory({address, sizeof(T)});
  if (bytes.size() != sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace drec::gdb
