#include "base/descriptor.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

constexpr int kFirstPrivateNumber = 3;

}  // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0 || number >= kFirstPrivateNumber) return;
  number_ = fcntl(number, F_DUPFD_CLOEXEC, kFirstPrivateNumber);
  close(number);
}

Descriptor::~Descriptor() {
  const int saved = errno;
  if (number_ >= 0) close(number_);
  errno = saved;
}

Result<Descriptor> Descriptor::open(const std::string& path, int flags, unsigned mode) {
  Descriptor file{::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode)};
  if (const int code = errno; !file) return system_failure("open " + printable(path), code);
  return file;
}

Result<Descriptor> Descriptor::create_in_memory(const char* name) {
  Descriptor file{memfd_create(name, MFD_CLOEXEC)};
  if (!file) return system_failure("create a file in memory");
  return file;
}

Result<Descriptor> Descriptor::duplicate() const {
  Descriptor copy{fcntl(number_, F_DUPFD_CLOEXEC, kFirstPrivateNumber)};
  if (!copy) return system_failure("duplicate a descriptor");
  return copy;
}

Result<std::uint64_t> Descriptor::size() const {
  struct stat status {};
  if (fstat(number_, &status) != 0) return system_failure("find the size of a file");
  return static_cast<std::uint64_t>(status.st_size);
}

Result<> Descriptor::resize(std::uint64_t size) const {
  if (ftruncate(number_, static_cast<off_t>(size)) != 0) return system_failure("resize a file");
  return {};
}

Result<std::size_t> Descriptor::read_at(std::uint64_t offset, MutableByteView out) const {
  std::size_t done = 0;
  while (done < out.size()) {
    const ssize_t count =
        pread(number_, out.data() + done, out.size() - done, static_cast<off_t>(offset + done));
    if (count == 0) break;
    if (count < 0 && errno != EINTR) return system_failure("read a file");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return done;
}

Result<> Descriptor::write_at(std::uint64_t offset, ByteView bytes) const {
  std::size_t done = 0;
  while (done < bytes.size()) {
    const ssize_t count = pwrite(number_, bytes.data() + done, bytes.size() - done,
                                 static_cast<off_t>(offset + done));
    // The memory file of a process that has died takes nothing, and gives no error.
    if (count == 0) return system_failure("write a file", EIO);
    if (count < 0 && errno != EINTR) return system_failure("write a file");
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return {};
}

Result<std::string> read_whole_file(const std::string& path) {
  const Descriptor file = DREC_TRY(Descriptor::open(path, O_RDONLY));
  std::string text;
  std::array<char, 8192> piece{};
  for (;;) {
    const ssize_t count = read(file.get(), piece.data(), piece.size());
    if (count == 0) return text;
    if (const int code = errno; count < 0 && code != EINTR) {
      return system_failure("read " + printable(path), code);
    }
    if (count > 0) text.append(piece.data(), static_cast<std::size_t>(count));
  }
}

}  // namespace drec
