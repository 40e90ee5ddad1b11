#include "cli/cc/assembler_step.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "cli/running/processes.h"

namespace drec::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kAssembler = "DREC_CC_ASSEMBLER";
constexpr const char* kEdges = "DREC_CC_EDGES";
constexpr const char* kForLibrary = "DREC_CC_FOR_LIBRARY";

void set_flag(const char* name, bool is_set) { is_set ? setenv(name, "1", 1) : unsetenv(name); }

// A compiler names its text last, or else pipes it in.
bool ends_with_file(std::span<const std::string> arguments) {
  return !arguments.empty() && !arguments.back().starts_with('-') &&
         (arguments.size() == 1 || arguments.end()[-2] != "-o");
}

Result<> feed_to_stdin(std::string_view text) {
  const int file = memfd_create("assembly", 0);
  while (file >= 0 && !text.empty()) {
    const ssize_t count = write(file, text.data(), text.size());
    if (count < 0) break;
    text.remove_prefix(count);
  }
  if (file < 0 || !text.empty() || lseek(file, 0, SEEK_SET) != 0 || dup2(file, STDIN_FILENO) < 0) {
    return failed_to("pass the instrumented text to the assembler");
  }
  return {};
}

}  // namespace

Result<fs::path> set_up_assembler_step(const InstrumentOptions& options,
                                       const std::string& real_assembler) {
  std::error_code error;
  fs::path parent = fs::temp_directory_path(error);
  if (error) parent = "/tmp";  // As the compilers do.
  std::string folder = fs::absolute(parent / "drec-cc-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr)
    return failed_to("create a folder in " + parent.native() + " (see TMPDIR)");
  if (symlink(fs::read_symlink("/proc/self/exe", error).c_str(), (folder + "/as").c_str()) != 0) {
    const Error failure = failed_to("create a link in " + folder + " (see TMPDIR)");
    fs::remove(folder, error);
    return failure;
  }
  setenv(kAssembler, real_assembler.c_str(), 1);
  set_flag(kEdges, options.hash == HashKind::kEdges);
  set_flag(kForLibrary, options.for_library);
  return fs::path{folder};
}

bool is_assembler_step(const fs::path& program) {
  return program.filename() == "as" && std::getenv(kAssembler) != nullptr;
}

Result<int> run_assembler_step(std::span<const std::string> arguments) {
  Words command{std::getenv(kAssembler)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  const bool has_file = ends_with_file(arguments);
  std::ostringstream contents;
  if (has_file) {
    contents << std::ifstream{arguments.back()}.rdbuf();
  } else {
    contents << std::cin.rdbuf();
  }
  const std::string text = instrument_assembly(
      contents.view(), {std::getenv(kEdges) != nullptr ? HashKind::kEdges : HashKind::kPath,
                        std::getenv(kForLibrary) != nullptr});

  const bool is_changed = text.size() != contents.view().size();
  if (is_changed && std::ranges::count(arguments, "--64") == 0) {
    return Error{ErrorKind::kInvalidArgument,
                 "drec cc instruments x86-64 code only; build for other targets without it"};
  }
  if (has_file && !is_changed) return become(command);  // Its messages then name the file.
  if (has_file) command.pop_back();
  if (const Result<> fed = feed_to_stdin(text); !fed) return fed.error();
  return become(command);
}

}  // namespace drec::cli
