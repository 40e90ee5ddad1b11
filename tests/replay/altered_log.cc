#include "tests/replay/altered_log.h"

#include <doctest/doctest.h>
#include <fcntl.h>

#include "logformat/log_reader.h"
#include "logformat/log_writer.h"
#include "tests/support/must.h"

namespace drec::test {

std::filesystem::path altered(const Recorded& recorded, const std::function<bool(Item&)>& change) {
  std::filesystem::path path = *recorded.folder / "altered.drec";
  const auto reader = must(LogReader::open(recorded.log));
  const auto writer = must(LogWriter::create(
      must(Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600)), reader->header(), {}));
  bool changed = false;
  while (std::optional<StreamItem> next = must(reader->next())) {
    if (auto* opened = std::get_if<item::OpenFile>(&next->item)) {
      Descriptor copy = must(Descriptor::create_in_memory("copy"));
      REQUIRE(must(reader->extract(opened->content, copy)));
      opened->content = writer->embed(std::move(copy), opened->path);
    }
    changed = changed || change(next->item);
    writer->append(next->stream, std::move(next->item));
  }
  must(writer->finish(*reader->ending()));
  REQUIRE(changed);
  return path;
}

Divergence divergence_of(const std::filesystem::path& log, bool fast_path) {
  const Replayed replayed = replay_log(log, fast_path);
  REQUIRE(replayed.result.verdict == Verdict::kDiverged);
  return *replayed.result.divergence;
}

}  // namespace drec::test
