// The byte stream to gdb: packets, their acknowledgements, and Ctrl-C.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "base/ticker.h"
#include "drec/result.h"
#include "replayer/gdb/packets.h"

namespace drec::gdb {

// Errors in the one form that gdb understands as the answer to any request.
inline constexpr std::string_view kReplyFailed = "E01";
inline constexpr std::string_view kReplyMalformed = "E16";

// For one thread. A second, its own, listens while that one is busy.
class Connection {
 public:
  // Borrows the descriptors, which may be the same.
  static Result<std::unique_ptr<Connection>> open(int input, int output);

  // The next good packet's payload; bad ones are answered here. Nothing once gdb is gone.
  std::optional<std::string> receive();
  // If gdb is gone, receive() says so.
  void send(std::string_view payload);
  void stop_acknowledging() { acknowledges_ = false; }

  // `action` runs, on either thread, at Ctrl-C and when gdb is gone.
  void on_interrupt(std::function<void()> action);

  enum class Wait {
    kForStop,    // gdb waits for ever, and may interrupt.
    kForAnswer,  // gdb gives up after seconds of silence. Nothing may be sent meanwhile.
  };

  // Lives as long as work that may take long.
  class [[nodiscard]] Busy {
   public:
    Busy(Connection& connection, Wait wait) : connection_(connection) { connection.set_wait(wait); }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;
    ~Busy() { connection_.set_wait(std::nullopt); }

   private:
    Connection& connection_;
  };

 private:
  Connection(int input, int output) : input_(input), output_(output) {}

  void set_wait(std::optional<Wait> wait);
  void listen();
  void read_inputs(int timeout_ms);
  void write(std::string_view bytes);

  int input_;
  int output_;
  bool acknowledges_ = true;
  std::string last_sent_;

  // While there is a wait, all that follows belongs to the ticker.
  std::mutex mutex_;
  std::optional<Wait> wait_;
  unsigned ticks_waited_ = 0;
  std::function<void()> on_interrupt_;
  PacketParser parser_;
  std::deque<Input> inputs_;
  bool is_closed_ = false;

  std::unique_ptr<Ticker> ticker_;
};

}  // namespace drec::gdb
