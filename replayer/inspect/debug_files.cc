#include "replayer/inspect/debug_files.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>

#include <algorithm>
#include <memory>

#include "base/error.h"

namespace drec {
namespace {

namespace fs = std::filesystem;

// A stripped copy of the program has the build id too.
bool has_dwarf(Elf* elf) {
  std::size_t names = 0;
  if (elf_getshdrstrndx(elf, &names) != 0) return false;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    if (name != nullptr && std::string_view{name}.ends_with("debug_info")) return true;
  }
  return false;
}

Descriptor open_if_matching(const fs::path& path, ByteView build_id) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  Result<Descriptor> file = Descriptor::open(path, O_RDONLY | O_NONBLOCK);
  if (!file) return {};
  const std::unique_ptr<Elf, int (*)(Elf*)> elf{elf_begin(file->get(), ELF_C_READ_MMAP, nullptr),
                                                elf_end};
  const void* id = nullptr;
  const ssize_t size = elf ? dwelf_elf_gnu_build_id(elf.get(), &id) : 0;
  if (size <= 0 || !has_dwarf(elf.get())) return {};
  const ByteView found{static_cast<const std::uint8_t*>(id), static_cast<std::size_t>(size)};
  return std::ranges::equal(found, build_id) ? *std::move(file) : Descriptor{};
}

std::vector<fs::path> places_to_try(ByteView build_id, const fs::path& link,
                                    const DebugSearch& search) {
  const std::string by_id = fmt::format(".build-id/{:02x}/{:02x}.debug", build_id.front(),
                                        fmt::join(build_id.subspan(1), ""));
  const fs::path name = search.module.filename();
  const fs::path suffixed = name.native() + ".debug";
  std::vector<fs::path> places;
  for (const fs::path& folder : search.folders) {
    places.insert(places.end(), {folder / by_id, folder / link, folder / suffixed, folder / name});
  }
  places.push_back(fs::path{kSystemDebugFolder} / by_id);
  if (!search.module.is_absolute()) return places;

  // A log may name any folder, so only what is called a debug file is opened there.
  const fs::path home = search.module.parent_path();
  for (const fs::path& file : {link, suffixed}) {
    if (file.extension() != ".debug") continue;
    places.insert(places.end(), {home / file, home / ".debug" / file});
  }
  return places;
}

}  // namespace

Result<> check_debug_folders(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    if (std::error_code ignored; fs::is_directory(folder, ignored)) continue;
    return make_error(ErrorKind::kInvalidArgument, "{} is no folder to look for debug files in",
                      folder.native());
  }
  return {};
}

Descriptor find_debug_file(ByteView build_id, std::string_view debug_link,
                           const DebugSearch& search) {
  if (build_id.size() < 2) return {};
  for (const fs::path& place : places_to_try(build_id, fs::path{debug_link}.filename(), search)) {
    if (Descriptor file = open_if_matching(place, build_id)) return file;
  }
  return {};
}

}  // namespace drec
