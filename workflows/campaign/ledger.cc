#include "workflows/campaign/ledger.h"

#include <fcntl.h>

#include "base/error.h"
#include "base/text.h"
#include "logformat/chunk.h"
#include "workflows/campaign/encoding.h"

namespace drec {

template <typename Archive>
void serialize(Archive& archive, LedgerHead& head) {
  archive(head.kind, head.job, head.shard.number, head.shard.count);
}

namespace {

// The number changes with the encoding of any entry.
constexpr std::string_view kMagic = "drec ledger 1\n";

struct FrameHead {
  std::uint64_t size = 0;
  std::uint64_t checksum = 0;
};

}  // namespace

Result<LedgerReader> LedgerReader::open(const std::filesystem::path& file) {
  LedgerReader reader;
  reader.file_ = DREC_TRY(Descriptor::open(file, O_RDONLY | O_NONBLOCK));
  reader.size_ = DREC_TRY(reader.file_.size());
  Bytes magic(kMagic.size());
  reader.offset_ = DREC_TRY(reader.file_.read_at(0, magic));
  const std::optional<std::string> head = DREC_TRY(reader.next_frame());
  if (text_in(magic) != kMagic || !head) {
    return failure(
        "{} is damaged, or from another release of drec; run its command again in a new folder",
        printable(file.native()));
  }
  reader.head_ = DREC_TRY(decode<LedgerHead>(*head));
  return reader;
}

Result<bool> LedgerReader::read(const std::function<Result<>(const std::string&)>& visit) {
  bool is_finished = false;
  while (const std::optional<std::string> entry = DREC_TRY(next_frame())) {
    is_finished = entry->empty();
    if (!is_finished) DREC_TRY(visit(*entry));
  }
  return is_finished;
}

Result<std::optional<std::string>> LedgerReader::next_frame() {
  FrameHead head;
  const std::uint64_t start = offset_ + sizeof head;
  DREC_TRY(file_.read_at(offset_, mutable_bytes_of(head)));
  if (start > size_ || head.size > size_ - start) return {std::nullopt};
  Bytes body(head.size);
  DREC_TRY(file_.read_at(start, body));
  if (logformat::checksum(body, offset_) != head.checksum) return {std::nullopt};
  offset_ = start + head.size;
  return std::optional{std::string{text_in(body)}};
}

Result<> LedgerWriter::begin(const std::filesystem::path& file, const LedgerHead& head) {
  const Result<LedgerReader> earlier = LedgerReader::open(file);
  if (earlier && (earlier->head().kind != head.kind || earlier->head().shard != head.shard)) {
    const LedgerHead& other = earlier->head();
    return make_error(ErrorKind::kInvalidArgument,
                      "{} holds the results of {}, shard {}/{}; choose another folder",
                      printable(file.parent_path().native()), printable(other.kind),
                      other.shard.number, other.shard.count);
  }
  // It quotes the guest's output, which may be as secret as the logs.
  file_ = DREC_TRY(Descriptor::open(file, O_WRONLY | O_CREAT | O_TRUNC, 0600));
  DREC_TRY(file_.write_at(0, bytes_in(kMagic)));
  size_ = kMagic.size();
  return append(encode(head));
}

Result<> LedgerWriter::resume(const std::filesystem::path& file, const LedgerReader& earlier) {
  file_ = DREC_TRY(Descriptor::open(file, O_WRONLY));
  size_ = earlier.offset_;
  return file_.resize(size_);
}

Result<> LedgerWriter::append(const std::string& entry) {
  const std::lock_guard lock{mutex_};
  const FrameHead head{entry.size(), logformat::checksum(bytes_in(entry), size_)};
  const std::string frame = std::string{text_in(bytes_of(head))} + entry;
  DREC_TRY(file_.write_at(size_, bytes_in(frame)));
  size_ += frame.size();
  return {};
}

}  // namespace drec
