#include "workflows/runs/run_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/pipe.h"
#include "base/scratch_file.h"
#include "base/thread.h"

namespace drec {

// For one run. It reads more input only once the guest's pipe has taken all that there is.
class RunStreams::Relay {
 public:
  explicit Relay(RunStreams& streams) : streams_(streams) {}

  // Until `done` is closed, and the output has run dry.
  Result<> run() {
    for (;;) {
      const bool has_more = fed_ < streams_.input_size_;
      if (!has_more && streams_.has_input_ended_) input.to = {};
      const bool wants_more = input.to && !has_more;
      std::array<pollfd, 5> waits{{{output.from.get(), POLLIN, 0},
                                   {error.from.get(), POLLIN, 0},
                                   {done.from.get(), POLLIN, 0},
                                   {has_more ? input.to.get() : -1, POLLOUT, 0},
                                   {wants_more ? streams_.input_ : -1, POLLIN, 0}}};
      if (poll(waits.data(), waits.size(), -1) < 0 && errno != EINTR) {
        return system_failure("wait for the guest's output");
      }
      const auto& [printed, complained, ended, may_feed, may_fetch] = waits;
      if (printed.revents != 0) pass_on(output, Channel::kStdout);
      if (complained.revents != 0) pass_on(error, Channel::kStderr);
      if (ended.revents != 0 && (printed.revents | complained.revents) == 0) return {};
      if (may_feed.revents != 0) DREC_TRY(feed());
      if (may_fetch.revents != 0) DREC_TRY(fetch());
    }
  }

  Pipe input, output, error, done;

 private:
  void pass_on(const Pipe& pipe, Channel channel) {
    const ssize_t count = read(pipe.from.get(), buffer_.data(), buffer_.size());
    if (count > 0 && streams_.receiver_) streams_.receiver_(channel, text_in(filled(count)));
  }

  Result<> feed() {
    const std::size_t count = DREC_TRY(streams_.input_copy_.read_at(fed_, buffer_));
    fed_ += std::max<ssize_t>(write(input.to.get(), buffer_.data(), count), 0);
    return {};
  }

  Result<> fetch() {
    const ssize_t count = read(streams_.input_, buffer_.data(), buffer_.size());
    streams_.has_input_ended_ = count == 0 || (count < 0 && errno != EAGAIN);
    if (count <= 0) return {};
    DREC_TRY(streams_.input_copy_.write_at(streams_.input_size_, filled(count)));
    streams_.input_size_ += count;
    return {};
  }

  ByteView filled(ssize_t count) const { return {buffer_.data(), static_cast<std::size_t>(count)}; }

  RunStreams& streams_;
  std::uint64_t fed_ = 0;
  Bytes buffer_ = Bytes(std::size_t{64} << 10);
};

Result<RunStreams> RunStreams::open(int input, bool repeats, Receiver receiver) {
  RunStreams streams{input, std::move(receiver)};
  struct stat status {};
  if (!repeats || fstat(input, &status) != 0) return streams;
  if (S_ISREG(status.st_mode)) streams.rewind_to_ = lseek(input, 0, SEEK_CUR);
  if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    streams.input_copy_ = DREC_TRY(create_scratch_file());
  }
  return streams;
}

Result<Recording> RunStreams::record(RecordOptions options, const RecordControls& controls) {
  Relay relay{*this};
  for (Pipe* pipe : {&relay.output, &relay.error, &relay.done}) *pipe = DREC_TRY(make_pipe());
  options.descriptors = {input_, relay.output.to.get(), relay.error.to.get()};
  if (rewind_to_) lseek(input_, *rewind_to_, SEEK_SET);
  if (input_copy_) {
    relay.input = DREC_TRY(make_pipe());
    fcntl(relay.input.to.get(), F_SETFL, O_NONBLOCK);
    options.descriptors.input = relay.input.from.get();
  }

  Result<> relayed;
  std::jthread thread = DREC_TRY(start_thread("drec-relay", [&] {
    relayed = relay.run();
    // After a failure, the guest must not wait for it.
    relay.input.to = {};
    relay.output.from = {};
    relay.error.from = {};
  }));
  // Destroyed ahead of the thread, which it ends.
  Descriptor running = std::move(relay.done.to);
  Result<Recording> recording = drec::record(options, controls);
  running = {};
  thread.join();
  DREC_TRY(relayed);
  return recording;
}

}  // namespace drec
