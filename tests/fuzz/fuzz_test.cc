// The fuzzers' code without libFuzzer. scripts/fuzz does the real search.
#include <map>
#include <random>

#include "replayer/gdb/packets.h"
#include "tests/fuzz/log_mutator.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/targets.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace drec::fuzz {
namespace {

using test::must;

const std::filesystem::path kTests = DREC_TESTS;

std::size_t change_one_byte(std::uint8_t* bytes, std::size_t size, std::size_t /*most*/) {
  static std::mt19937 random{1};
  if (size > 0) bytes[random() % size] = static_cast<std::uint8_t>(random());
  return size;
}

TEST_CASE("each kept input passes the target that its folder names") {
  const std::map<std::string, bool (*)(ByteView)> targets{
      {"log", try_log}, {"records", try_records}, {"gdb", try_gdb}};
  for (const auto& folder : std::filesystem::directory_iterator{kTests / "fuzz/kept"}) {
    for (const auto& file : std::filesystem::directory_iterator{folder}) {
      CAPTURE(file.path());
      CHECK_NOTHROW(targets.at(folder.path().filename())(bytes_in(test::read_file(file))));
    }
  }
}

TEST_CASE("a recording gives seeds that are accepted, and so are many of their mutations") {
  const Seeds seeds = must(make_seeds(kTests / "logformat/version_1.bin"));
  CHECK(try_log(seeds.log));
  CHECK(!seeds.records.empty());
  for (const Bytes& record : seeds.records) CHECK(try_records(record));

  constexpr int kRounds = 500;
  int accepted = 0;
  for (int round = 0; round < kRounds; ++round) {
    CAPTURE(round);
    const Bytes crossed = round % 10 == 0 ? cross_logs(seeds.log, seeds.log, round) : seeds.log;
    accepted += try_log(mutate_log(crossed, round, change_one_byte));
  }
  CHECK(accepted > kRounds / 4);
  CHECK(accepted < kRounds);
}

TEST_CASE("a packet reaches the requests, whatever its checksum") {
  CHECK(try_gdb(bytes_in(gdb::frame("Z0,401000,1;X6,260005170e27"))));
  CHECK(try_gdb(bytes_in("+$m1000,8#00")));
  CHECK(!try_gdb(bytes_in("$m1000#00")));
}

}  // namespace
}  // namespace drec::fuzz
