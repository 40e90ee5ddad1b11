#include "logformat/write_queue.h"

#include <algorithm>

#include "base/steady_clock.h"
#include "logformat/item_limits.h"

namespace drec::logformat {
namespace {

using Clock = SteadyClock;

constexpr auto kLongestWait = std::chrono::milliseconds{150};

// Weights of queued items.
constexpr std::size_t kBatchWeight = 1 << 20;
constexpr std::size_t kBehind = 2 << 20;
constexpr std::size_t kFarBehind = 4 << 20;
constexpr std::size_t kCapacity = 24 << 20;

static_assert(kBatchWeight + item::kMaxBytes < kMaxItemBytesPerChunk);

std::uint64_t allocated_size(const struct stat& status) {
  return static_cast<std::uint64_t>(std::min(status.st_size, status.st_blocks * S_BLKSIZE));
}

}  // namespace

std::size_t WriteQueue::push_item(StreamId stream, Item item) {
  const std::size_t weight = weight_of(item);
  std::unique_lock lock{mutex_};
  has_progressed_.wait(lock, [&] { return item_weight_ < kCapacity || !accepts(); });
  if (!accepts()) return 0;
  // The worker sleeps until there is a first item to time, and then until there is a whole batch.
  const bool wake =
      items_.empty() || (item_weight_ < kBatchWeight && item_weight_ + weight >= kBatchWeight);
  items_.push_back({stream, std::move(item), weight, Clock::now() + kLongestWait});
  const std::size_t waiting = item_weight_ += weight;
  lock.unlock();
  if (wake) has_work_.notify_one();
  return waiting;
}

void WriteQueue::push_warning(std::string text) {
  const std::lock_guard lock{mutex_};
  if (!accepts() || warnings_pushed_ == kMaxWarnings) return;
  if (++warnings_pushed_ == kMaxWarnings) text = "any further warnings were left out";
  text.resize(std::min(text.size(), kMaxWarningSize));
  warnings_.push_back(std::move(text));
  has_work_.notify_one();
}

ContentId WriteQueue::push_file(Descriptor descriptor, std::string path) {
  struct stat status {};
  if (fstat(descriptor.get(), &status) != 0) status = {};
  std::unique_lock lock{mutex_};
  const ContentId content{files_pushed_++};
  if (!accepts()) return content;
  files_.push_back(
      {{content, std::move(descriptor), std::move(path), status}, items_taken_ + items_.size()});
  file_weight_ += allocated_size(status);
  lock.unlock();
  has_work_.notify_one();
  return content;
}

void WriteQueue::wait_until_embedded(ContentId content) {
  std::unique_lock lock{mutex_};
  ++file_waiters_;
  has_progressed_.wait(lock,
                       [&] { return files_.empty() || files_.front().file.content > content; });
  --file_waiters_;
}

std::vector<std::string> WriteQueue::take_changed_files() {
  const std::lock_guard lock{mutex_};
  return std::exchange(changed_files_, {});
}

void WriteQueue::close(std::optional<Ending> ending) {
  const std::lock_guard lock{mutex_};
  if (std::exchange(closed_, true)) return;
  ending_ = std::move(ending);
  has_work_.notify_one();
}

void WriteQueue::abandon() {
  const std::lock_guard lock{mutex_};
  abandoned_ = true;
  has_work_.notify_one();
}

std::optional<Error> WriteQueue::failure() const {
  const std::lock_guard lock{mutex_};
  if (!outcome_ || *outcome_) return std::nullopt;
  return outcome_->error();
}

Result<std::uint64_t> WriteQueue::wait_for_outcome() {
  std::unique_lock lock{mutex_};
  has_progressed_.wait(lock, [&] { return outcome_.has_value(); });
  return *outcome_;
}

WriteTask WriteQueue::wait_for_task(std::uint64_t room) {
  std::unique_lock lock{mutex_};
  for (;;) {
    if (abandoned_) return task::Close{};
    if (!warnings_.empty()) {
      task::WriteWarning warning{std::move(warnings_.front())};
      warnings_.pop_front();
      return warning;
    }
    if (!files_.empty()) return choose_between_file_and_items(room);
    if (items_.empty()) {
      if (closed_) return task::Close{ending_};
      has_work_.wait(lock);
    } else if (closed_ || item_weight_ >= kBatchWeight || Clock::now() >= items_.front().due) {
      return take_batch(items_.size());
    } else {
      has_work_.wait_until(lock, items_.front().due);
    }
  }
}

// Items that came after a file are of no use until it is whole. So they overtake it only if they
// must, only in turns, and never if they might take the room that it needs.
WriteTask WriteQueue::choose_between_file_and_items(std::uint64_t room) {
  const QueuedFile& first = files_.front();
  if (first.items_before > items_taken_) return take_batch(first.items_before - items_taken_);

  const bool urgent =
      !items_.empty() && (item_weight_ >= 2 * kBatchWeight || Clock::now() >= items_.front().due);
  items_had_last_turn_ = urgent && !items_had_last_turn_ && room > file_weight_ + item_weight_;
  if (items_had_last_turn_) return take_batch(items_.size());
  return task::ContinueFile{&first.file, effort()};
}

task::WriteBatch WriteQueue::take_batch(std::uint64_t most_items) {
  task::WriteBatch batch{{}, effort()};
  std::size_t count = 1;
  std::size_t weight = items_.front().weight;
  for (; count < most_items && weight + items_[count].weight <= kBatchWeight; ++count) {
    weight += items_[count].weight;
  }
  batch.items.assign(std::move_iterator{items_.begin()},
                     std::move_iterator{items_.begin() + count});
  items_.erase(items_.begin(), items_.begin() + count);
  item_weight_ -= weight;
  items_taken_ += count;
  has_progressed_.notify_all();
  return batch;
}

Effort WriteQueue::effort() const {
  const bool awaited = closed_ || file_waiters_ > 0;
  if (awaited && item_weight_ + file_weight_ > kBehind) return Effort::kNone;
  if (item_weight_ > kFarBehind) return Effort::kNone;
  return item_weight_ > kBehind ? Effort::kFast : Effort::kNormal;
}

void WriteQueue::file_embedded(bool changed) {
  const std::lock_guard lock{mutex_};
  FileToEmbed& file = files_.front().file;
  if (changed) changed_files_.push_back(std::move(file.path));
  file_weight_ -= allocated_size(file.status);
  files_.pop_front();
  has_progressed_.notify_all();
}

void WriteQueue::fail(Error error) {
  const std::lock_guard lock{mutex_};
  outcome_ = std::move(error);
  items_.clear();
  files_.clear();
  has_progressed_.notify_all();
}

void WriteQueue::succeed(std::uint64_t file_size) {
  const std::lock_guard lock{mutex_};
  outcome_ = file_size;
  has_progressed_.notify_all();
}

}  // namespace drec::logformat
