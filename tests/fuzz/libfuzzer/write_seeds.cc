// usage: write_seeds CORPUS RECORDING...
// Fills the folders CORPUS/log and CORPUS/records.
#include <fmt/core.h>

#include <fstream>

#include "tests/fuzz/seeds.h"

namespace {

bool save(const std::filesystem::path& path, drec::ByteView bytes) {
  return static_cast<bool>(std::ofstream{path} << drec::text_in(bytes) << std::flush);
}

}  // namespace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape)
  for (int index = 2; index < count; ++index) {
    const std::filesystem::path corpus = words[1], recording = words[index];
    const drec::Result<drec::fuzz::Seeds> seeds = drec::fuzz::make_seeds(recording);
    bool is_saved = seeds && save(corpus / "log" / recording.stem(), seeds->log);
    for (std::size_t i = 0; is_saved && i < seeds->records.size(); ++i) {
      const std::string name = fmt::format("{}-{}", recording.stem().native(), i);
      is_saved = save(corpus / "records" / name, seeds->records[i]);
    }
    if (is_saved) continue;
    fmt::print(stderr, "{}\n",
               seeds ? "cannot write to " + corpus.native() : seeds.error().message);
    return 1;
  }
  return 0;
}
