#include "replayer/inspect/modules.h"

#include <algorithm>

#include "replayer/inspect/source_frames.h"

namespace drec {

const ElfModule* Modules::of(const LoadedFile& mapping) {
  const auto [module, is_new] = modules_.try_emplace(mapping.file);
  if (is_new && mapping.file != nullptr) {
    module->second = ElfModule::open(
        *mapping.file, debug_folders_ ? DebugSearch{*debug_folders_, mapping.path} : DebugSearch{});
  }
  return module->second ? &*module->second : nullptr;
}

const Site& Modules::site_at(std::span<const LoadedFile> files, GuestAddress address) {
  const auto mapping = std::ranges::upper_bound(
      files, address, {}, [](const LoadedFile& file) { return file.range.end(); });
  if (mapping == files.end() || !mapping->range.contains(address)) return nowhere_;
  const std::uint64_t offset = mapping->offset + (address - mapping->range.start);
  const auto [site, is_new] = sites_.try_emplace({mapping->file, offset});
  if (is_new) site->second = look_up(*mapping, offset);
  return site->second;
}

Site Modules::look_up(const LoadedFile& mapping, std::uint64_t offset) {
  Site site;
  if (const ElfModule* module = of(mapping)) {
    if (const std::optional<std::uint64_t> in_module = module->address_of_offset(offset)) {
      offset = *in_module;
      site = {source_frames(*module, offset), module->rules_at(offset)};
    }
  }
  for (StackFrame& frame : site.frames) {
    frame.module = mapping.path;
    frame.offset = offset;
  }
  return site;
}

// Most of .bss is no mapping of the file, so the module is known by the code that lies below it.
std::optional<std::string> Modules::name_object(std::span<const LoadedFile> files,
                                                GuestAddress address, std::uint64_t size) {
  const auto code = std::find_if(files.rbegin(), files.rend(), [&](const LoadedFile& file) {
    return file.is_executable && file.range.start <= address;
  });
  const ElfModule* module = code == files.rend() ? nullptr : of(*code);
  const auto start = module == nullptr ? std::nullopt : module->address_of_code_page(code->offset);
  if (!start) return std::nullopt;
  Variables& variables = variables_.try_emplace(module, *module).first->second;
  return variables.name_object(*start + (address - code->range.start), size);
}

}  // namespace drec
