#include "tests/fuzz/seeds.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "logformat/decoded_call.h"
#include "logformat/log_reader.h"
#include "logformat/log_writer.h"

namespace drec::fuzz {
namespace {

constexpr std::uint32_t kSeedStreams = 3;
constexpr int kMostOfAKind = 2;
constexpr std::size_t kLongestData = 24;
constexpr std::size_t kLongestList = 2;
constexpr std::size_t kLongestRecord = 512;

void cut(auto& elements, std::size_t most) { elements.resize(std::min(elements.size(), most)); }

void shorten(ExtendedRegisters& registers) {
  cut(registers.components, kLongestList);
  for (auto& component : registers.components) cut(component.bytes, kLongestData);
}

template <typename Kind>
void shorten(Kind& item) {
  if constexpr (requires { item.bytes; }) cut(item.bytes, kLongestData);
  if constexpr (requires { item.addresses; }) cut(item.addresses, kLongestList);
  if constexpr (requires { item.spans; }) cut(item.spans, kLongestList);
  if constexpr (std::is_same_v<Kind, item::SetRegisters>) {
    if (item.extended) shorten(*item.extended);
  } else if constexpr (std::is_same_v<Kind, item::Position>) {
    shorten(item.extended);
    cut(item.witnesses, kLongestList);
    cut(item.changed_pages, kLongestList);
  }
}

class SeedMaker {
 public:
  SeedMaker(LogReader& reader, LogWriter& writer) : reader_(reader), writer_(writer) {}

  Result<> take(StreamId id, Item item) {
    Stream& stream = streams_[id];
    const std::uint64_t index = stream.items++;
    if (auto* calls = std::get_if<item::Calls>(&item); calls && !keep_new_records(*calls))
      return {};
    if (raw(id) >= kSeedStreams || stream.kinds[item.index()]++ >= kMostOfAKind) return {};

    if (auto* after = std::get_if<item::After>(&item)) {
      const std::vector<std::uint64_t>& kept = streams_[after->stream].kept;
      after->items = std::ranges::lower_bound(kept, after->items) - kept.begin();
    } else if (auto* open = std::get_if<item::OpenFile>(&item)) {
      open->content = DREC_TRY(embed_both_ends(*open));
    }
    std::visit([](auto& kind) { shorten(kind); }, item);
    stream.kept.push_back(index);
    writer_.append(id, std::move(item));
    return {};
  }

  std::vector<Bytes> records() const {
    std::vector<Bytes> all;
    all.reserve(records_.size());
    for (const auto& [number, record] : records_) all.push_back(record);
    return all;
  }

 private:
  struct Stream {
    std::uint64_t items = 0;
    std::vector<std::uint64_t> kept;   // Their places in the recording.
    std::map<std::size_t, int> kinds;  // How many of each have come.
  };

  // False if none is left.
  bool keep_new_records(item::Calls& calls) {
    const Bytes all = std::exchange(calls.records, {});
    calls.count = 0;
    RecordReader reader{all.data(), all.data() + all.size()};
    DecodedCall call;
    for (const auto* start = all.data(); decode_call(reader, call); start = reader.position()) {
      const ByteView record{start, reader.position()};
      if (record.size() > kLongestRecord ||
          !records_.try_emplace(call.head.call.number, record.begin(), record.end()).second) {
        continue;
      }
      calls.records.insert(calls.records.end(), record.begin(), record.end());
      ++calls.count;
    }
    return calls.count > 0;
  }

  // With a hole between them.
  Result<ContentId> embed_both_ends(const item::OpenFile& open) {
    const Descriptor whole = DREC_TRY(Descriptor::create_in_memory("whole"));
    DREC_TRY(reader_.extract(open.content, whole));
    const std::uint64_t size = DREC_TRY(whole.size());
    Bytes bytes(std::min(size, kLongestData));
    Descriptor ends = DREC_TRY(Descriptor::create_in_memory("ends"));
    DREC_TRY(whole.read_at(0, bytes));
    DREC_TRY(ends.write_at(0, bytes));
    DREC_TRY(whole.read_at(size - bytes.size(), bytes));
    DREC_TRY(ends.write_at(2 * kPageSize, bytes));
    return writer_.embed(std::move(ends), open.path);
  }

  LogReader& reader_;
  LogWriter& writer_;
  std::map<StreamId, Stream> streams_;
  std::map<std::uint32_t, Bytes> records_;
};

}  // namespace

Result<Seeds> make_seeds(const std::filesystem::path& recording) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(recording));
  const Descriptor file = DREC_TRY(Descriptor::create_in_memory("seed"));
  const auto writer = DREC_TRY(LogWriter::create(DREC_TRY(file.duplicate()), reader->header(), {}));
  SeedMaker maker{*reader, *writer};
  while (std::optional<StreamItem> next = DREC_TRY(reader->next())) {
    DREC_TRY(maker.take(next->stream, std::move(next->item)));
  }
  writer->warn("this is a seed");
  Bytes log(DREC_TRY(writer->finish(reader->ending().value_or(Ending{}))));
  DREC_TRY(file.read_at(0, log));
  return Seeds{std::move(log), maker.records()};
}

}  // namespace drec::fuzz
