#include "cli/debug/loopback.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "cli/running/processes.h"

namespace drec::cli {
namespace {

void enable(int socket, int level, int option) {
  const int on = 1;
  setsockopt(socket, level, option, &on, sizeof on);
}

Result<std::uint16_t> listen_on(int listener, std::uint16_t port) {
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_port = htons(port);
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  enable(listener, SOL_SOCKET, SO_REUSEADDR);
  if (bind(listener, generic, size) == 0 && listen(listener, 1) == 0 &&
      getsockname(listener, generic, &size) == 0) {
    return ntohs(address.sin_port);
  }
  Error error = failed_to(fmt::format("listen on 127.0.0.1:{}", port));
  error.message += "; --port 0 picks a free port";
  return error;
}

Result<int> accept_client(int listener) {
  for (;;) {
    const int client = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    if (client < 0 && errno != EINTR && errno != ECONNABORTED) return failed_to("accept a client");
    // Scripts and IDEs connect and hang up to learn whether the port is open.
    if (char first = 0; recv(client, &first, 1, MSG_PEEK) > 0) {
      enable(client, IPPROTO_TCP, TCP_NODELAY);
      return client;
    }
    close(client);
  }
}

}  // namespace

Result<int> await_client(std::uint16_t port, const std::function<void(std::uint16_t)>& announce) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (listener < 0) return failed_to("create a socket");
  const Result<std::uint16_t> opened = listen_on(listener, port);
  if (opened) announce(*opened);
  Result<int> client = opened ? accept_client(listener) : opened.error();
  close(listener);
  return client;
}

}  // namespace drec::cli
