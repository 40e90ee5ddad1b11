#include "cli/printing/output.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <system_error>

namespace drec::cli {
namespace {

// Gives 0 or the errno.
int write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      // Whoever shares the descriptor, such as the guest, may have made it non-blocking.
      pollfd until_writable{.fd = descriptor, .events = POLLOUT, .revents = 0};
      poll(&until_writable, 1, -1);
    } else if (errno != EINTR) {
      return errno;
    }
  }
  return 0;
}

}  // namespace

void survive_failed_writes() {
  for (const int number : {SIGPIPE, SIGXFSZ}) {
    // A guest would inherit SIG_IGN, whereas exec resets a handler.
    if (std::signal(number, [](int) {}) == SIG_IGN) std::signal(number, SIG_IGN);
  }
}

int descriptor_of(Channel channel) {
  return channel == Channel::kStdout ? STDOUT_FILENO : STDERR_FILENO;
}

Result<> write_output(Channel channel, std::string_view bytes) {
  const int code = write_all(descriptor_of(channel), bytes);
  if (code == 0) return {};
  if (code == EPIPE) std::_Exit(128 + SIGPIPE);
  return Error{ErrorKind::kFailed, fmt::format("cannot write to {}: {}",
                                               channel == Channel::kStdout ? "stdout" : "stderr",
                                               std::generic_category().message(code))};
}

void write_message(std::string_view bytes) { write_all(STDERR_FILENO, bytes); }

}  // namespace drec::cli
