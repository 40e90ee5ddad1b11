#include "tracer/control/code/analysis_cache.h"

#include <fcntl.h>

#include <chrono>
#include <filesystem>
#include <thread>

#include "base/file_version.h"
#include "tests/code/fixtures.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace drec::test {

TEST_CASE("a file's analysis is shared only until the file is written, even under its old time") {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / "program";
  std::filesystem::copy_file(fixture_path("indexed"), path);
  const Descriptor file = must(Descriptor::open(path, O_RDWR));
  CHECK(Analysis::of(file) != Analysis::of(file));
  for (struct stat status{}; fstat(file.get(), &status) == 0 && !has_settled(status);) {
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  }
  CHECK(Analysis::of(file) == Analysis::of(file));

  const std::uint64_t cpuid = label("real_cpuid_in_case");
  CHECK(Analysed{path}.code.scan(cpuid, 1).cpuid == Offsets{cpuid});
  const auto time = std::filesystem::last_write_time(path);
  must(file.write_at(cpuid, Bytes{0x90, 0x90}));
  std::filesystem::last_write_time(path, time);
  CHECK(Analysed{path}.code.scan(cpuid, 1).cpuid.empty());
}

}  // namespace drec::test
