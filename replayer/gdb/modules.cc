#include "replayer/gdb/modules.h"

#include <algorithm>

#include "base/error.h"

namespace drec::gdb {
namespace {

// The guest may have damaged its lists, so that they never end.
constexpr std::size_t kMaxModules = 16384;
constexpr std::size_t kMaxNamespaces = 64;
constexpr std::uint64_t kMaxDynamicSection = 64 << 10;

// `struct r_debug`. From version 2 on, the address of the next namespace's follows it.
struct Rendezvous {
  std::int32_t version;
  GuestAddress first_entry;
  std::uint64_t breakpoint, state, loader_base;
};

struct RawEntry {
  std::uint64_t bias;
  GuestAddress name, dynamic_section, next;
};

std::string path_at(const std::vector<TimelineMapping>& mappings, GuestAddress address) {
  const auto found = std::ranges::find_if(
      mappings, [&](const TimelineMapping& mapping) { return mapping.range.contains(address); });
  return found != mappings.end() ? found->path : "";
}

}  // namespace

std::uint64_t auxiliary_value(const TimelineProgram& program, std::uint64_t type) {
  const Bytes& bytes = program.auxiliary_vector;
  Elf64_auxv_t entry{};
  for (std::size_t at = 0; at + sizeof entry <= bytes.size(); at += sizeof entry) {
    std::memcpy(&entry, &bytes[at], sizeof entry);
    if (entry.a_type == type) return entry.a_un.a_val;
  }
  return 0;
}

ElfFile Modules::file_of(const std::string& path) {
  Result<std::shared_ptr<const Descriptor>> file = timeline_.open_file(path);
  return ElfFile{file ? *std::move(file) : nullptr};
}

const Modules::Program& Modules::program() {
  const TimelineProgram& current = timeline_.program();
  if (program_ && program_->execs == current.execs) return *program_;
  const ElfFile file = file_of(current.path);
  const std::uint64_t bias = auxiliary_value(current, AT_ENTRY) - file.entry_point();
  const Elf64_Phdr dynamic = file.segment(PT_DYNAMIC).value_or(Elf64_Phdr{});
  program_ = {.execs = current.execs,
              .interpreter = file.interpreter(),
              .bias = bias,
              .dynamic_section = {GuestAddress{bias + dynamic.p_vaddr},
                                  std::min(dynamic.p_memsz, kMaxDynamicSection)},
              .own_rendezvous = {}};
  const auto symbol = program_->interpreter.empty() ? file.symbol("_r_debug") : std::nullopt;
  if (symbol) program_->own_rendezvous = GuestAddress{bias + *symbol};
  return *program_;
}

GuestAddress Modules::find_rendezvous() {
  if (!program().own_rendezvous.is_null()) return program().own_rendezvous;
  const Bytes section = timeline_.read_memory(program().dynamic_section);
  Elf64_Dyn entry{};
  for (std::size_t at = 0; at + sizeof entry <= section.size(); at += sizeof entry) {
    std::memcpy(&entry, &section[at], sizeof entry);
    if (entry.d_tag == DT_DEBUG) return GuestAddress{entry.d_un.d_ptr};
  }
  return {};
}

std::vector<LinkMapEntry> Modules::link_map() {
  std::vector<LinkMapEntry> entries;
  GuestAddress place = find_rendezvous();
  for (std::size_t count = 0; count < kMaxNamespaces && !place.is_null(); ++count) {
    const auto rendezvous = read_value<Rendezvous>(timeline_, place);
    if (!rendezvous) break;
    for (GuestAddress at = rendezvous->first_entry;
         !at.is_null() && entries.size() < kMaxModules;) {
      const auto entry = read_value<RawEntry>(timeline_, at);
      if (!entry) break;
      entries.push_back({at, entry->bias, entry->dynamic_section});
      at = entry->next;
    }
    if (rendezvous->version < 2) break;
    place =
        read_value<GuestAddress>(timeline_, place + sizeof(Rendezvous)).value_or(GuestAddress{});
  }
  return entries;
}

std::string Modules::path_behind(const std::string& name) {
  for (const LinkMapEntry& entry : link_map()) {
    const GuestAddress own_name =
        read_value<RawEntry>(timeline_, entry.address).value_or(RawEntry{}).name;
    if (text_in(timeline_.read_memory({own_name, name.size() + 1})) != name + '\0') continue;
    const Result<std::vector<TimelineMapping>> mappings = timeline_.mappings();
    return mappings ? path_at(*mappings, entry.dynamic_section) : "";
  }
  return {};
}

Result<std::vector<Module>> Modules::list() {
  const std::vector<TimelineMapping> mappings = DREC_TRY(timeline_.mappings());
  const GuestAddress own_section = program().dynamic_section.start;
  std::vector<Module> modules{
      {Module::Role::kProgram, timeline_.program().path, {{}, program().bias, own_section}}};
  // The loader is there from the start, and lists itself only later.
  const std::uint64_t loader_bias = auxiliary_value(timeline_.program(), AT_BASE);
  std::optional<Module> loader;
  if (std::string path = path_at(mappings, GuestAddress{loader_bias}); !path.empty()) {
    const Elf64_Phdr dynamic = file_of(path).segment(PT_DYNAMIC).value_or(Elf64_Phdr{});
    loader = {Module::Role::kLoader,
              std::move(path),
              {{}, loader_bias, GuestAddress{loader_bias + dynamic.p_vaddr}}};
  }

  for (const LinkMapEntry& entry : link_map()) {
    const auto is_same = [&](const Module& module) {
      return module.entry.dynamic_section == entry.dynamic_section;
    };
    if (const auto known = std::ranges::find_if(modules, is_same); known != modules.end()) {
      if (known->entry.address.is_null()) known->entry.address = entry.address;
    } else if (std::string path = path_at(mappings, entry.dynamic_section); !path.empty()) {
      const bool is_loader = loader && is_same(*loader);
      if (is_loader) loader.reset();
      modules.push_back(
          {is_loader ? Module::Role::kLoader : Module::Role::kLibrary, std::move(path), entry});
    }
  }
  if (loader) modules.push_back(*std::move(loader));
  return modules;
}

}  // namespace drec::gdb
