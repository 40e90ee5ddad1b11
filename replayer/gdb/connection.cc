#include "replayer/gdb/connection.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/error.h"

namespace drec::gdb {
namespace {

constexpr std::chrono::milliseconds kTick{25};
constexpr unsigned kTicksOfSilence = 30;
constexpr std::size_t kMaxUnansweredInputs = 64;

}  // namespace

Result<std::unique_ptr<Connection>> Connection::open(int input, int output) {
  std::unique_ptr<Connection> connection{new Connection{input, output}};
  connection->ticker_ = DREC_TRY(Ticker::start(Ticker::Clock::now(), [&self = *connection] {
    self.listen();
    return Ticker::Clock::now() + kTick;
  }));
  return connection;
}

std::optional<std::string> Connection::receive() {
  for (;;) {
    while (inputs_.empty() && !is_closed_) read_inputs(-1);
    if (inputs_.empty()) return std::nullopt;
    Input input = std::move(inputs_.front());
    inputs_.pop_front();

    if (input.kind == Input::Kind::kRepeat) {
      if (acknowledges_) write(last_sent_);
    } else if (input.kind == Input::Kind::kCorrupt && acknowledges_) {
      write("-");
    } else {
      if (acknowledges_) write("+");
      if (input.kind == Input::Kind::kPacket) return std::move(input.payload);
      send(kReplyMalformed);
    }
  }
}

void Connection::send(std::string_view payload) {
  last_sent_ = frame(payload);
  write(last_sent_);
}

void Connection::on_interrupt(std::function<void()> action) {
  const std::lock_guard lock{mutex_};
  on_interrupt_ = std::move(action);
}

void Connection::set_wait(std::optional<Wait> wait) {
  const std::lock_guard lock{mutex_};
  wait_ = wait;
  ticks_waited_ = 0;
}

void Connection::listen() {
  const std::lock_guard lock{mutex_};
  if (!wait_) return;
  if (!is_closed_ && inputs_.size() < kMaxUnansweredInputs) read_inputs(0);
  if (is_closed_ && on_interrupt_) on_interrupt_();
  // gdb skips what lies between packets, and each byte restarts its clock.
  if (wait_ == Wait::kForAnswer && ++ticks_waited_ % kTicksOfSilence == 0) write("\n");
}

void Connection::read_inputs(int timeout_ms) {
  pollfd until_readable{.fd = input_, .events = POLLIN, .revents = 0};
  if (poll(&until_readable, 1, timeout_ms) <= 0) return;
  std::array<char, 4096> bytes;
  const ssize_t count = read(input_, bytes.data(), bytes.size());
  is_closed_ = count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN);
  for (ssize_t i = 0; i < count; ++i) {
    std::optional<Input> input = parser_.take(bytes[i]);
    if (!input) continue;
    if (input->kind != Input::Kind::kInterrupt) {
      inputs_.push_back(*std::move(input));
    } else if (on_interrupt_) {
      on_interrupt_();
    }
  }
}

void Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(output_, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {
      pollfd until_writable{.fd = output_, .events = POLLOUT, .revents = 0};
      poll(&until_writable, 1, -1);
    } else if (errno != EINTR) {
      return;
    }
  }
}

}  // namespace drec::gdb
