#include "logformat/write_worker.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/overloaded.h"
#include "logformat/catch_exceptions.h"
#include "logformat/item_limits.h"

namespace drec::logformat {
namespace {

constexpr std::size_t kMaxReasonSize = 960;
static_assert(kMaxReasonSize + 64 <= ChunkWriter::kMaxEndingSize);

using ItemsByStream = std::map<StreamId, std::vector<const Item*>>;

ItemsByStream group_by_stream(std::span<const QueuedItem> items) {
  ItemsByStream groups;
  for (const QueuedItem& queued : items) groups[queued.stream].push_back(&queued.item);
  return groups;
}

ChunkHead head_for(StreamId stream, const std::vector<const Item*>& items) {
  ChunkHead head{.kind = ChunkKind::kItems, .subject = raw(stream)};
  for (const Item* item : items) head.number += count_events(*item);
  return head;
}

}  // namespace

WriteWorker::WriteWorker(WriteQueue& queue, Descriptor file, std::optional<std::uint64_t> max_size,
                         std::filesystem::path cache_folder)
    : queue_(queue),
      // Whoever limits the size wants a long recording more than a quick one.
      least_effort_(max_size ? Effort::kFast : Effort::kNone),
      chunks_(std::move(file), max_size),
      cache_(std::move(cache_folder)) {}

Result<std::uint64_t> WriteWorker::run(const LogHeader& header) {
  const Result<std::optional<Ending>> ending =
      catch_exceptions("write the log", [&] { return write_until_closed(header); });
  cache_.trim();
  if (ending) return *ending ? close(**ending) : std::uint64_t{0};
  if (chunks_.can_close()) DREC_TRY(close({Ending::Kind::kAborted, 0, ending.error().message}));
  return ending.error();
}

Result<std::optional<Ending>> WriteWorker::write_until_closed(const LogHeader& header) {
  const ByteView message = encoder_.encode(header);
  if (message.size() > kMaxPayload) {
    return failure("the command is longer than the {} bytes that a log holds", kMaxPayload);
  }
  DREC_TRY(
      chunks_.write({.kind = ChunkKind::kHeader}, compressor_.compress(message, Effort::kNormal)));
  for (;;) {
    const WriteTask next = queue_.wait_for_task(chunks_.room());
    if (const auto* closing = std::get_if<task::Close>(&next)) return closing->ending;
    DREC_TRY(std::visit(Overloaded{[](const task::Close&) { return Result<>{}; },
                                   [this](const auto& work) { return perform(work); }},
                        next));
  }
}

Result<> WriteWorker::perform(const task::WriteWarning& warning) {
  const ByteView text{reinterpret_cast<const std::uint8_t*>(warning.text.data()),
                      warning.text.size()};
  return chunks_.write({.kind = ChunkKind::kWarning}, Payload::uncompressed(text));
}

// An item that the reader would refuse ends the log here, where the user still hears of it.
Result<> WriteWorker::perform(const task::WriteBatch& batch) {
  Flaw flaw;
  const auto invalid = std::ranges::find_if(batch.items, [&](const QueuedItem& queued) {
    flaw = flaw_of(queued.item);
    if (!flaw) flaw = processes_.follow(queued.stream, queued.item);
    return flaw.has_value();
  });
  DREC_TRY(dictionary_.renew(chunks_));
  DREC_TRY(write_what_fits({batch.items.begin(), invalid}, std::max(batch.effort, least_effort_)));
  if (flaw) return failure("a log cannot hold {}; record a smaller run", *flaw);
  return {};
}

Result<> WriteWorker::perform(const task::ContinueFile& next) {
  using Progress = FileEmbedder::Progress;
  const Progress progress =
      DREC_TRY(embedder_.step(*next.file, std::max(next.effort, least_effort_)));
  if (progress != Progress::kUnfinished) {
    queue_.file_embedded(progress == Progress::kEmbeddedButChanged);
  }
  return {};
}

// A batch is written whole or not at all. Near the size limit it is halved until that is certain.
Result<> WriteWorker::write_what_fits(std::span<const QueuedItem> items, Effort effort) {
  std::size_t weight = 0;
  for (const QueuedItem& queued : items) weight += queued.weight;
  if (weight <= chunks_.room(items.size())) return write_by_stream(items, effort);

  if (const ItemsByStream groups = group_by_stream(items); groups.size() == 1) {
    const auto& [stream, group] = *groups.begin();
    const Payload payload = compressor_.compress(encoder_.encode(group), Effort::kNormal);
    if (items.size() == 1 || payload.stored.size() <= chunks_.room()) {
      return chunks_.write(head_for(stream, group), payload);
    }
  }
  DREC_TRY(write_what_fits(items.first(items.size() / 2), effort));
  return write_what_fits(items.subspan(items.size() / 2), effort);
}

Result<> WriteWorker::write_by_stream(std::span<const QueuedItem> items, Effort effort) {
  const ItemsByStream groups = group_by_stream(items);
  for (const auto& [stream, group] : groups) {
    ChunkHead head = head_for(stream, group);
    if (stream != groups.rbegin()->first) head.flags = kBatchContinues;
    DREC_TRY(chunks_.write(head, dictionary_.compress(encoder_.encode(group), effort)));
  }
  return {};
}

Result<std::uint64_t> WriteWorker::close(Ending ending) {
  ending.reason.resize(std::min(ending.reason.size(), kMaxReasonSize));
  return chunks_.close(encoder_.encode(ending));
}

}  // namespace drec::logformat
