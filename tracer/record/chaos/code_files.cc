#include "tracer/record/chaos/code_files.h"

#include <algorithm>

#include "base/dice.h"

namespace drec {
namespace {

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return text.starts_with(start); });
}

std::string_view base_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace

Author author_of(const MappedFile& file) {
  const std::string_view name = base_name(file.path);
  if (starts_with_any(name, {"ld-linux", "ld-2."})) return Author::kLoader;
  if (starts_with_any(name, {"libc.so", "libc-2", "libm.so", "libpthread", "ld-musl", "libgcc_s",
                             "libstdc++", "libc++", "libasan", "libtsan", "libubsan", "liblsan"})) {
    return Author::kRuntime;
  }
  return starts_with_any(file.path, {"/usr/lib", "/usr/bin", "/usr/sbin", "/lib", "/bin", "/sbin"})
             ? Author::kInstalled
             : Author::kOwn;
}

std::optional<Author> author_at(const StoppedGuest& guest, GuestAddress address) {
  const FileMapping* mapping = guest.space.mappings.find(address);
  if (mapping == nullptr) return std::nullopt;
  return author_of(guest.recorder.files.at(mapping->file));
}

std::uint64_t name_of(const MappedFile& file) {
  return mix({std::hash<std::string_view>{}(base_name(file.path)), file.size});
}

std::uint64_t version_of(const MappedFile& file) {
  return mix({name_of(file), static_cast<std::uint64_t>(file.modified.tv_sec),
              static_cast<std::uint64_t>(file.modified.tv_nsec)});
}

}  // namespace drec
