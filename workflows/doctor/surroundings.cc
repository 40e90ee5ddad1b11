#include <fcntl.h>

#include "base/environment.h"
#include "base/error.h"
#include "base/scratch_folder.h"
#include "base/text.h"
#include "logformat/piece_cache.h"
#include "tracer/record/find_program.h"
#include "workflows/doctor/checks.h"
#include "workflows/runs/native_run.h"

namespace drec::doctoring {
namespace {

constexpr Topic kTemporaryFolder{"temporary-folder", false, "commands can keep scratch files",
                                 "cc, hash, triage and --sandbox may fail",
                                 "set TMPDIR to a folder that you can write to"};
constexpr Topic kCache{"cache", false, "libraries are compressed only once",
                       "each recording compresses the guest's libraries anew, and starts later",
                       "set XDG_CACHE_HOME to a folder of your own"};
constexpr Topic kGdb{"gdb", false, "drec debug can start it",
                     "drec debug can only serve a debugger, with --port or --stdio",
                     "install the package gdb"};

Result<std::string> examine_temporary_folder() {
  const ScratchFolder folder = DREC_TRY(ScratchFolder::create());
  return printable(folder.path().parent_path().native()) + " is writable";
}

Result<std::string> examine_cache() {
  const std::filesystem::path folder = logformat::PieceCache::default_folder();
  if (folder.empty()) return failure("neither XDG_CACHE_HOME nor HOME is set");
  if (logformat::PieceCache{folder}.is_usable()) return printable(folder.native()) + " is usable";
  return failure("{} cannot be made, or is not private", printable(folder.native()));
}

Result<std::string> examine_gdb() {
  const std::vector<std::string> environment = own_environment();
  const Result<Program> gdb = find_program(
      {.command = {"gdb", "-nx", "-batch", "-ex", "show version", "-ex", "show configuration"}},
      environment);
  if (!gdb) return failure("there is no gdb in PATH");
  const Descriptor nothing = DREC_TRY(Descriptor::open("/dev/null", O_RDONLY));
  constexpr std::size_t kMostKept = 64 << 10;
  std::string printed;
  const auto keep = [&](Channel channel, std::string_view bytes) {
    if (channel == Channel::kStdout && printed.size() < kMostKept) printed += bytes;
  };
  const Ending ending = DREC_TRY(run_natively(
      {gdb->path, gdb->arguments, environment, nothing, std::chrono::seconds{30}, {}, keep}));
  if (ending.exit_status() != 0) {
    return failure("{} ends with status {}", printable(gdb->path), ending.exit_status());
  }
  const std::string version = printable(printed.substr(0, printed.find('\n')));
  // drec describes registers, libraries and threads in XML.
  if (printed.find("--without-expat") == std::string::npos) return version;
  return failure("{} cannot read XML; use a gdb that was built with expat", version);
}

}  // namespace

std::vector<Check> check_surroundings() {
  return {conclude(kTemporaryFolder, examine_temporary_folder()), conclude(kCache, examine_cache()),
          conclude(kGdb, examine_gdb())};
}

}  // namespace drec::doctoring
