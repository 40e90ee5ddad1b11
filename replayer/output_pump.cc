#include "replayer/output_pump.h"

#include "base/error.h"
#include "base/ids.h"
#include "base/thread.h"

namespace drec {
namespace {

constexpr std::size_t kMostWaiting = std::size_t{2} << 20;

}  // namespace

Result<std::unique_ptr<OutputPump>> OutputPump::start(Receiver receiver) {
  std::unique_ptr<OutputPump> pump{new OutputPump{std::move(receiver)}};
  if (pump->is_wanted()) {
    pump->thread_ =
        DREC_TRY(start_thread("drec-output", [&self = *pump] { self.deliver_until_closed(); }));
  }
  return pump;
}

OutputPump::~OutputPump() {
  const std::lock_guard lock{mutex_};
  closed_ = true;
  changed_.notify_all();
}

void OutputPump::write(Channel channel, ByteView bytes) {
  if (!is_wanted() || bytes.empty()) return;
  std::unique_lock lock{mutex_};
  const std::size_t skipped = std::min<std::uint64_t>(bytes.size(), to_skip_[raw(channel)]);
  to_skip_[raw(channel)] -= skipped;
  bytes = bytes.subspan(skipped);
  if (bytes.empty()) return;
  written_[raw(channel)] += bytes.size();

  changed_.wait(lock, [&] { return waiting_.bytes.size() < kMostWaiting; });
  if (waiting_.pieces.empty()) changed_.notify_all();
  if (waiting_.pieces.empty() || waiting_.pieces.back().channel != channel) {
    waiting_.pieces.push_back({channel, 0});
  }
  waiting_.pieces.back().size += bytes.size();
  waiting_.bytes.append(text_in(bytes));
}

void OutputPump::rewind() {
  const std::lock_guard lock{mutex_};
  to_skip_ = written_;
}

void OutputPump::deliver_until_closed() {
  for (Batch batch;; batch.pieces.clear(), batch.bytes.clear()) {
    {
      std::unique_lock lock{mutex_};
      changed_.wait(lock, [&] { return closed_ || !waiting_.pieces.empty(); });
      if (waiting_.pieces.empty()) return;
      std::swap(batch, waiting_);
    }
    changed_.notify_all();
    std::string_view rest = batch.bytes;
    for (const Batch::Piece& piece : batch.pieces) {
      receiver_(piece.channel, rest.substr(0, piece.size));
      rest.remove_prefix(piece.size);
    }
  }
}

}  // namespace drec
