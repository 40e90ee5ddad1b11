// What a guest wrote. A log does not hold that, so it takes a replay.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <mutex>

#include "logformat/packed_record.h"
#include "replayer/observer.h"
#include "workflows/conduct/strands.h"

namespace drec {

// Keeps a Summary of each payload, for a later reading of the log to take in the same order.
template <typename Summary>
class Payloads final : ReplayObserver {
 public:
  // `summarise` is called on several threads at once.
  explicit Payloads(std::function<Summary(ByteView)> summarise)
      : summarise_(std::move(summarise)) {}

  Result<> collect(const std::filesystem::path& log, bool may_handle_sigsegv) {
    return observe_replay(log, {.may_handle_sigsegv = may_handle_sigsegv}, *this);
  }

  // For each call of the log in turn. Calls visit(PieceKind, Summary).
  void take(const StrandItem& item, const auto& visit) {
    for (const Piece& piece : item.call->inputs) {
      if (!is_payload(piece.kind)) continue;
      std::deque<Summary>& waiting = by_stream_[item.strand.stream];
      for (std::uint64_t done = 0; done < piece.range.size && !waiting.empty();
           done += item::kMaxBytes) {
        visit(piece.kind, waiting.front());
        waiting.pop_front();
      }
    }
  }

 private:
  bool wants_payloads() const override { return true; }

  void on_payload(StreamId stream, ByteView bytes) override {
    const Summary summary = summarise_(bytes);
    const std::lock_guard lock{mutex_};
    by_stream_[stream].push_back(summary);
  }

  std::function<Summary(ByteView)> summarise_;
  std::mutex mutex_;
  std::map<StreamId, std::deque<Summary>> by_stream_;
};

}  // namespace drec
