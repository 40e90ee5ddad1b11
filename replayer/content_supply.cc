#include "replayer/content_supply.h"

#include "base/descriptor_limit.h"
#include "base/error.h"
#include "base/thread.h"
#include "logformat/catch_exceptions.h"

namespace drec {
namespace {

constexpr std::size_t kMostFilesAhead = 32;
constexpr std::uint64_t kMostBytesAhead = std::uint64_t{128} << 20;

}  // namespace

ContentSupply::ContentSupply(LogReader& log)
    : log_(log),
      untouched_(log.content_sizes()),
      thread_(start_thread("drec-extract", [this] { extract_ahead(); })) {}

ContentSupply::~ContentSupply() {
  const std::lock_guard lock{mutex_};
  stopping_ = true;
  changed_.notify_all();
}

ContentSupply::Extracted ContentSupply::take(ContentId content) {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [&] { return in_progress_ != content; });
  untouched_.erase(content);
  auto ready = ready_.extract(content);
  if (ready) ready_bytes_ -= ready.mapped().size;
  changed_.notify_all();
  lock.unlock();
  if (ready) return {std::move(ready.mapped().file)};
  return extract(content);
}

ContentSupply::Extracted ContentSupply::extract(ContentId content) {
  Descriptor file = DREC_TRY(Descriptor::create_in_memory("drec-file"));
  make_room_for_descriptors(file.get());  // All lower ones are in use.
  if (!DREC_TRY(log_.extract(content, file))) return {std::nullopt};
  return {std::move(file)};
}

// What fails here is left for take() to try again, and to report.
void ContentSupply::extract_ahead() {
  std::unique_lock lock{mutex_};
  for (;;) {
    changed_.wait(lock, [&] {
      return stopping_ || untouched_.empty() ||
             (ready_.size() < kMostFilesAhead &&
              untouched_.begin()->second <= kMostBytesAhead - ready_bytes_);
    });
    if (stopping_ || untouched_.empty()) return;
    const ContentId content = untouched_.begin()->first;
    const std::uint64_t size = untouched_.extract(content).mapped();
    in_progress_ = content;
    lock.unlock();
    Extracted file = logformat::catch_exceptions("read the log", [&] { return extract(content); });
    lock.lock();
    in_progress_.reset();
    if (file && *file) {
      ready_.emplace(content, Ready{**std::move(file), size});
      ready_bytes_ += size;
    }
    changed_.notify_all();
  }
}

}  // namespace drec
