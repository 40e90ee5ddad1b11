#include "tracer/record/find_program.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"
#include "tracer/record/guest_files.h"

namespace drec {
namespace {

std::string search_path(const std::vector<std::string>& environment) {
  for (const std::string& variable : environment) {
    if (variable.starts_with("PATH=")) return variable.substr(std::strlen("PATH="));
  }
  const char* own = std::getenv("PATH");
  return own != nullptr ? own : "/usr/local/bin:/usr/bin:/bin";
}

std::vector<std::string> candidates(const std::string& name, const std::string& folders) {
  if (name.find('/') != std::string::npos) return {name};
  std::vector<std::string> paths;
  for (std::size_t start = 0; !name.empty() && start <= folders.size();) {
    const std::size_t end = std::min(folders.find(':', start), folders.size());
    paths.push_back((end == start ? "." : folders.substr(start, end - start)) + "/" + name);
    start = end + 1;
  }
  return paths;
}

std::string read_start(const std::string& path) {
  Bytes start(128);
  const Result<Descriptor> file = Descriptor::open(path, O_RDONLY);
  const Result<std::size_t> count = file ? file->read_at(0, start) : std::size_t{0};
  return {start.begin(), start.begin() + (count ? *count : 0)};
}

Result<> check_architecture(const std::string& start, const std::string& path) {
  Elf32_Ehdr header{};  // The fields used here are the same in both classes.
  if (!start.starts_with(ELFMAG) || start.size() < sizeof header) return {};
  std::memcpy(&header, start.data(), sizeof header);
  const bool is_64_bit = header.e_ident[EI_CLASS] == ELFCLASS64;
  if (is_64_bit && header.e_machine == EM_X86_64) return {};
  return make_error(
      ErrorKind::kNotExecutable,
      "cannot record {}: it is {}; drec records x86-64 programs, so rebuild it as one",
      printable(path), is_64_bit ? "for another architecture" : "a 32-bit program");
}

bool is_script_without_interpreter(const std::string& start) {
  return !start.empty() && !start.starts_with("#!") && start.find('\0') == std::string::npos;
}

}  // namespace

Result<Program> find_program(const RecordOptions& options,
                             const std::vector<std::string>& environment) {
  const std::string& name = options.command.front();
  std::optional<Error> refused;
  for (const std::string& path : candidates(name, search_path(environment))) {
    const std::string from_here = options.directory / path;
    const std::optional<struct stat> status = status_of(from_here);
    if (!status && (errno != EACCES || path != name)) continue;
    if (status && S_ISDIR(status->st_mode) && path != name) continue;
    if (!status || !S_ISREG(status->st_mode) || eaccess(from_here.c_str(), X_OK) != 0) {
      refused = make_error(ErrorKind::kNotExecutable, "cannot run {}: {}", printable(path),
                           status && !S_ISREG(status->st_mode)
                               ? "it is not a regular file; name a program"
                               : "it is not executable; check its permissions (chmod +x)");
      continue;
    }
    const std::string start = read_start(from_here);
    DREC_TRY(check_architecture(start, path));
    Program program{path, options.command};
    if (is_script_without_interpreter(start)) {
      program.arguments.front() = std::exchange(program.path, "/bin/sh");
      program.arguments.insert(program.arguments.begin(), program.path);
    }
    return program;
  }
  return refused.value_or(
      make_error(ErrorKind::kCommandNotFound, "{}: command not found; check its spelling and {}",
                 printable(name), name.find('/') == std::string::npos ? "PATH" : "its folder"));
}

}  // namespace drec
