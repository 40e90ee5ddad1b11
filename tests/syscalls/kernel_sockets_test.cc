// The rows of sockets against the running kernel.
#include <doctest/doctest.h>
#include <linux/filter.h>
#include <net/if.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ostream>

#include "tests/syscalls/kernel_probe.h"

namespace drec::test {
namespace {

constexpr std::size_t kMessageFields = 12;  // msg_controllen and msg_flags

// Two datagram sockets, of which the sender has a name.
struct SocketProbe : KernelProbe {
  SocketProbe() {
    int* ends = *out<int[2]>();
    call(SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK, 0, ends);
    sender = own(ends[0]);
    receiver = own(ends[1]);
    call(SYS_bind, sender, in_struct(sa_family_t{AF_UNIX}), sizeof(sa_family_t));
  }

  msghdr message_of(std::string_view bytes) {
    msghdr message{};
    message.msg_iov = in_struct(iovec{in(bytes), bytes.size()});
    message.msg_iovlen = 1;
    return message;
  }

  msghdr room_for(std::size_t size, socklen_t name_size) {
    msghdr message{};
    message.msg_name = name_size == 0 ? nullptr : out(name_size);
    message.msg_namelen = name_size;
    message.msg_iov = in_struct(iovec{out(size), size});
    message.msg_iovlen = 1;
    return message;
  }

  void send(std::string_view bytes) { call(SYS_sendto, sender, in(bytes), bytes.size(), 0, 0, 0); }

  static constexpr std::size_t kNameSize = 8;  // Of a name that the kernel chose.
  int sender = -1;
  int receiver = -1;
};

TEST_CASE_FIXTURE(SocketProbe, "an address is cut to the room that there was before the call") {
  CHECK(call(SYS_getsockname, sender, out(128), in_struct(128)).written == kNameSize + 4);
  CHECK(call(SYS_getpeername, receiver, out(3), in_struct(3)).written == 3 + 4);
  CHECK(call(SYS_getsockname, sender, nullptr, in_struct(0)).written == 4);
  CHECK(attempt(SYS_getsockname, sender, out(8), in_struct(-1)).written == 0);
}

TEST_CASE_FIXTURE(SocketProbe, "MSG_TRUNC returns more than was written") {
  send("0123456789");
  const Probed probed =
      call(SYS_recvfrom, receiver, out(4), 4, MSG_TRUNC | MSG_PEEK, out(5), in_struct(5));
  CHECK(probed.result == 10);
  CHECK(probed.written == 4 + 5 + 4);
  CHECK(call(SYS_recvmsg, receiver, in_struct(room_for(4, 5)), MSG_TRUNC).written ==
        4 + 5 + 4 + kMessageFields);
  CHECK(attempt(SYS_recvmsg, receiver, in_struct(room_for(4, 5)), 0).written == 0);
}

TEST_CASE_FIXTURE(SocketProbe, "control messages are hashed when sent and logged when received") {
  call(SYS_setsockopt, receiver, SOL_SOCKET, SO_PASSCRED, in_struct(1), kGarbage | 4);
  struct Rights {
    std::size_t size = CMSG_LEN(sizeof(int));
    int level = SOL_SOCKET;
    int type = SCM_RIGHTS;
    long descriptor;
  };
  msghdr sent = message_of("abc");
  sent.msg_control = in_struct(Rights{.descriptor = sender});
  sent.msg_controllen = sizeof(Rights);
  CHECK(call(SYS_sendmsg, sender, in_struct(sent), 0).payload == "abc");

  const auto receive = [&](std::size_t control_size, int flags) {
    msghdr* message = in_struct(room_for(16, 0));
    message->msg_control = out(control_size);
    message->msg_controllen = control_size;
    const Probed probed = call(SYS_recvmsg, receiver, message, flags);
    CHECK(probed.written == 3 + kMessageFields + message->msg_controllen);
    return message;
  };
  CHECK((receive(20, MSG_PEEK)->msg_flags & MSG_CTRUNC) != 0);
  msghdr* whole = receive(256, 0);
  REQUIRE(whole->msg_controllen == CMSG_SPACE(sizeof(ucred)) + sizeof(Rights));
  int received = -1;
  std::memcpy(&received, CMSG_DATA(CMSG_NXTHDR(whole, CMSG_FIRSTHDR(whole))), sizeof received);
  own(received);
}

TEST_CASE_FIXTURE(SocketProbe, "only the messages that a result counts are touched") {
  const std::array<mmsghdr, 2> sent{{{message_of("abc"), 0}, {message_of("defgh"), 0}}};
  const Probed sending = call(SYS_sendmmsg, sender, in_struct(sent), kGarbage | 2, 0);
  CHECK(sending.payload == "abcdefgh");
  CHECK(sending.written == 2 * sizeof(mmsghdr::msg_len));

  const std::array<mmsghdr, 3> room{
      {{room_for(9, 5), 0}, {room_for(2, 0), 0}, {room_for(9, 5), 9}}};
  const Probed receiving =
      call(SYS_recvmmsg, receiver, in_struct(room), 3, MSG_TRUNC, in_struct(timespec{5, 0}));
  CHECK(receiving.result == 2);
  CHECK(receiving.written == (3 + 5 + 4) + 2 + 2 * (kMessageFields + 4) + sizeof(timespec));
}

TEST_CASE_FIXTURE(SocketProbe, "a socket filter is counted in instructions") {
  const std::array<sock_filter, 2> program{{BPF_STMT(BPF_LD, 0), BPF_STMT(BPF_RET, 99)}};
  auto* header = in_struct(sock_fprog{2, in_struct(program)->data()});
  std::memset(&header->len + 1, 0xff, 6);  // Padding.
  call(SYS_setsockopt, receiver, SOL_SOCKET, SO_ATTACH_FILTER, header, sizeof *header);
  CHECK(call(SYS_getsockopt, receiver, kGarbage | SOL_SOCKET, kGarbage | SO_GET_FILTER, out(32),
             in_struct(4))
            .written == sizeof program + 4);
  CHECK(call(SYS_getsockopt, receiver, SOL_SOCKET, SO_GET_FILTER, out(1), in_struct(0)).written ==
        4);
}

TEST_CASE_FIXTURE(SocketProbe, "each option of a socket writes no more than it reports") {
  const int tcp = open(SYS_socket, AF_INET, SOCK_STREAM, 0);
  int answered = 0;
  for (const int socket : {receiver, tcp}) {
    for (const int level : {SOL_SOCKET, SOL_IP, SOL_TCP}) {
      for (const int capacity : {0, 3, 512}) {
        char* value = out(512);
        int* size = out<int>();
        // Later options belong to the firewall, or return descriptors.
        for (int name = 1; name < (level == SOL_IP ? 64 : 77); ++name) {
          if (level == SOL_TCP && name == TCP_ZEROCOPY_RECEIVE) continue;
          if (level == SOL_SOCKET && name == SO_GET_FILTER) continue;
          std::memset(value, 0xa5, 512);
          *size = capacity;
          answered += attempt(SYS_getsockopt, socket, level, name, value, size).result == 0 ? 1 : 0;
        }
      }
    }
  }
  CHECK(answered > 100);
}

TEST_CASE_FIXTURE(KernelProbe, "accepting a connection writes the peer's address") {
  const int server = open(SYS_socket, AF_UNIX, SOCK_STREAM, 0);
  call(SYS_bind, server, in_struct(sa_family_t{AF_UNIX}), sizeof(sa_family_t));
  call(SYS_listen, server, 2);
  char* name = out(sizeof(sockaddr_un));
  int* size = in_struct(int{sizeof(sockaddr_un)});
  call(SYS_getsockname, server, name, size);

  for (const std::uint32_t number : {SYS_accept, SYS_accept4}) {
    const int client = open(SYS_socket, AF_UNIX, SOCK_STREAM, 0);
    call(SYS_connect, client, in({name, static_cast<std::size_t>(*size)}), kGarbage | *size);
    const Probed probed = call(number, server, out(64), in_struct(64), 0);
    own(static_cast<int>(probed.result));
    CHECK(probed.written == sizeof(sa_family_t) + 4);
  }
}

TEST_CASE_FIXTURE(KernelProbe, "interface ioctls fill their requests") {
  const int socket = open(SYS_socket, AF_INET, SOCK_DGRAM, 0);
  for (const int capacity : {0, 50, 4000}) {
    ifconf* list = in_struct(ifconf{capacity, {capacity == 0 ? nullptr : out(capacity)}});
    const Probed probed = call(SYS_ioctl, socket, SIOCGIFCONF, list);
    CHECK(probed.written == 4 + (capacity == 0 ? 0 : list->ifc_len));
  }
  const ifreq loopback{{"lo"}, {}};
  for (const int request : {SIOCGIFINDEX, SIOCGIFFLAGS, SIOCGIFMTU, SIOCGIFHWADDR, SIOCGIFMAP,
                            SIOCGIFTXQLEN, SIOCGIFMETRIC}) {
    call(SYS_ioctl, socket, request, in_struct(loopback));
  }
  for (const int request : {SIOCGIFADDR, SIOCGIFNETMASK, SIOCGIFBRDADDR, SIOCGIFDSTADDR}) {
    attempt(SYS_ioctl, socket, request, in_struct(loopback));  // It may have no address.
  }
}

}  // namespace
}  // namespace drec::test
