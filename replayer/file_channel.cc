#include "replayer/file_channel.h"

#include <cstddef>
#include <cstring>

#include "base/error.h"

namespace drec {

Result<FileChannel::Ends> FileChannel::create() {
  std::array<int, 2> numbers{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, numbers.data()) != 0) {
    return system_failure("create a socket for the replay's files");
  }
  Ends ends{std::make_shared<FileChannel>(), Descriptor{numbers[0]}};
  ends.channel->socket_ = Descriptor{numbers[1]};
  return ends;
}

Result<> FileChannel::send(const Descriptor& file) const {
  Envelope envelope{};
  envelope.header.msg_control = envelope.control.data();
  envelope.header.msg_controllen = envelope.control.size();
  const int number = file.get();
  cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
  rights->cmsg_len = CMSG_LEN(sizeof number);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  if (sendmsg(socket_.get(), &envelope.header, MSG_NOSIGNAL) < 0) {
    return system_failure("pass a file to the replay");
  }
  return {};
}

FileChannel::Envelope FileChannel::envelope_at(GuestAddress address) {
  Envelope envelope{};
  envelope.header.msg_control =
      reinterpret_cast<void*>(address.value() + offsetof(Envelope, control));
  envelope.header.msg_controllen = envelope.control.size();
  return envelope;
}

}  // namespace drec
