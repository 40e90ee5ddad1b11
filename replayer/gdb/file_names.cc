#include "replayer/gdb/file_names.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "base/text.h"

namespace drec::gdb {
namespace {

constexpr std::string_view kFromServer = "target:";

auto version_of(const struct stat& file) {
  return std::tuple{file.st_dev, file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec};
}

// gdb runs the scripts in a local file if the mere text of its path starts with a trusted folder.
// And the links in /proc and /dev lead to open files, such as the log's.
bool is_plain_path(const std::string& path) {
  return path.starts_with('/') && !path.starts_with("/proc/") && !path.starts_with("/dev/fd/") &&
         std::filesystem::path{path}.lexically_normal().native() == path;
}

bool have_same_bytes(const Descriptor& one, const Descriptor& other) {
  Bytes ones(256 << 10), others(ones.size());
  for (std::uint64_t offset = 0;; offset += ones.size()) {
    const Result<std::size_t> count = one.read_at(offset, ones);
    const Result<std::size_t> other_count = other.read_at(offset, others);
    if (!count || !other_count || *count != *other_count || ones != others) return false;
    if (*count < ones.size()) return true;
  }
}

}  // namespace

std::shared_ptr<const Descriptor> FileNames::recorded_file(const std::string& path) {
  Result<std::shared_ptr<const Descriptor>> file = timeline_.open_file(path);
  return file ? *std::move(file) : nullptr;
}

bool FileNames::is_at(const std::string& local_path, const std::string& recorded_path) {
  const std::shared_ptr<const Descriptor> recorded = recorded_file(recorded_path);
  struct stat status {};
  // A log may name anything, and merely to open a device can have effects.
  if (!recorded || !is_plain_path(local_path) || stat(local_path.c_str(), &status) != 0 ||
      !S_ISREG(status.st_mode) || status.st_size == 0) {
    return false;
  }
  Comparison& last = comparisons_[local_path];
  if (last.recorded.lock() != recorded || version_of(last.local) != version_of(status)) {
    const Result<Descriptor> local = Descriptor::open(local_path, O_RDONLY | O_NONBLOCK);
    last = {recorded, status, local && have_same_bytes(*recorded, *local)};
  }
  return last.is_same;
}

std::string FileNames::name_of(const std::string& path) {
  std::string name = printable(path);
  if (name != path) {
    escaped_paths_[name] = path;
  } else if (is_at(path, path)) {
    return name;
  }
  return name.insert(0, kFromServer);
}

std::string FileNames::name_of(const Module& module) {
  // Under another name than gdb has found, it would count as a second loader.
  if (module.role == Module::Role::kLoader && is_plain_path(modules_.interpreter())) {
    return printable(modules_.interpreter());
  }
  return name_of(module.path);
}

std::string FileNames::loader_path() {
  const Result<std::vector<Module>> list = modules_.list();
  if (!list) return {};
  const auto loader = std::ranges::find(*list, Module::Role::kLoader, &Module::role);
  return loader != list->end() ? loader->path : "";
}

bool FileNames::is_loader_local() { return is_at(modules_.interpreter(), loader_path()); }

std::shared_ptr<const Descriptor> FileNames::open(std::string name) {
  if (name.starts_with(kFromServer)) name.erase(0, kFromServer.size());
  if (name == modules_.interpreter() || name == printable(modules_.interpreter())) {
    opened_loader_ = modules_.interpreter();
    return recorded_file(loader_path());
  }
  const auto escaped = escaped_paths_.find(name);
  auto file = recorded_file(escaped != escaped_paths_.end() ? escaped->second : name);
  // A gdb without XML reads the loader's list itself.
  return file ? file : recorded_file(modules_.path_behind(name));
}

}  // namespace drec::gdb
