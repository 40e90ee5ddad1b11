#include "replayer/gdb/x86_64/thread_storage.h"

#include <algorithm>
#include <span>

#include "base/error.h"

namespace drec::gdb {
namespace {

using Block = std::optional<GuestAddress>;

// The second word at the thread pointer leads to the vector of blocks, in glibc and in musl.
constexpr std::uint64_t kVectorOffset = 8;

// The ABI puts the program's block right below the thread pointer.
Block program_block(const ElfFile& program, GuestAddress thread_pointer) {
  const std::optional<Elf64_Phdr> tls = program.segment(PT_TLS);
  if (!tls) return std::nullopt;
  const std::uint64_t alignment = std::max<std::uint64_t>(tls->p_align, 1);
  return thread_pointer - tls->p_memsz - (-(tls->p_vaddr + tls->p_memsz) & (alignment - 1));
}

class LibraryBlocks {
 public:
  LibraryBlocks(Timeline& timeline, Modules& modules, std::span<const Module> list)
      : timeline_(timeline), modules_(modules), list_(list) {}

  Block find(const Module& library, GuestAddress thread_pointer) {
    // A thread that was there before the library has no entry for a block of this kind.
    const std::uint64_t offset = glibc_field(library, "_thread_db_link_map_l_tls_offset");
    if (offset > 0 && offset < UINT32_MAX) return thread_pointer - offset;

    std::uint64_t id = glibc_field(library, "_thread_db_link_map_l_tls_modid");
    if (id == 0) id = count_blocks_up_to(library);
    const bool is_musl = modules_.interpreter().find("ld-musl") != std::string::npos;
    const std::uint64_t stride = is_musl ? 8 : 16;
    const GuestAddress vector{word_at(thread_pointer + kVectorOffset)};
    if (id > word_at(is_musl ? vector : vector - stride)) return std::nullopt;
    const std::uint64_t block = word_at(vector + id * stride);
    if (block == 0 || block == UINT64_MAX) return std::nullopt;
    return GuestAddress{block};
  }

 private:
  std::uint64_t word_at(GuestAddress address) {
    return read_value<std::uint64_t>(timeline_, address).value_or(0);
  }

  // glibc describes its private fields for debuggers, each in a symbol. Zero without that.
  std::uint64_t glibc_field(const Module& library, std::string_view symbol) {
    struct Description {
      std::uint32_t bits, count, offset;
    };
    for (const Module& module : list_) {
      if (const std::optional<std::uint64_t> at = modules_.file_of(module.path).symbol(symbol)) {
        const auto field =
            read_value<Description>(timeline_, GuestAddress{module.entry.bias + *at});
        return field ? word_at(library.entry.address + field->offset) : 0;
      }
    }
    return 0;
  }

  // Loaders number the modules that have a block in order, until one is unloaded.
  std::uint64_t count_blocks_up_to(const Module& library) {
    return std::count_if(list_.data(), &library + 1, [&](const Module& module) {
      return modules_.file_of(module.path).segment(PT_TLS).has_value();
    });
  }

  Timeline& timeline_;
  Modules& modules_;
  std::span<const Module> list_;
};

}  // namespace

Result<Block> find_thread_storage(Timeline& timeline, Modules& modules, RecordedTid thread,
                                  GuestAddress link_map) {
  const GuestAddress thread_pointer = DREC_TRY(timeline.registers(thread)).thread_pointer();
  const std::vector<Module> list = DREC_TRY(modules.list());
  const auto module = std::ranges::find_if(list, [&](const Module& each) {
    return link_map.is_null() || each.entry.address == link_map;
  });
  if (thread_pointer.is_null() || module == list.end()) return Block{};
  if (module->role == Module::Role::kProgram) {
    return program_block(modules.file_of(module->path), thread_pointer);
  }
  return LibraryBlocks{timeline, modules, list}.find(*module, thread_pointer);
}

}  // namespace drec::gdb
