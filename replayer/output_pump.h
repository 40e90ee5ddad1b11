// Hands the guest's output to the caller on a thread of its own, so the guest runs on meanwhile.
#pragma once

#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "base/bytes.h"
#include "drec/replay.h"

namespace drec {

class OutputPump {
 public:
  using Receiver = std::function<void(Channel, std::string_view)>;

  // With no receiver, output is dropped.
  static Result<std::unique_ptr<OutputPump>> start(Receiver receiver);
  // Delivers the rest.
  ~OutputPump();

  bool is_wanted() const { return static_cast<bool>(receiver_); }

  // Waits while the receiver is far behind. Neighbours on one channel arrive as one piece.
  void write(Channel channel, ByteView bytes);

  // The same output is about to be written again. The receiver gets only what goes beyond it.
  void rewind();

 private:
  struct Batch {
    struct Piece {
      Channel channel;
      std::size_t size;
    };
    std::vector<Piece> pieces;
    std::string bytes;
  };

  explicit OutputPump(Receiver receiver) : receiver_(std::move(receiver)) {}
  void deliver_until_closed();

  Receiver receiver_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Batch waiting_;
  std::array<std::uint64_t, 2> written_{};  // By channel.
  std::array<std::uint64_t, 2> to_skip_{};
  bool closed_ = false;
  std::jthread thread_;
};

}  // namespace drec
