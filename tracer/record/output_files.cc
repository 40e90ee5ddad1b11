#include "tracer/record/output_files.h"

#include <poll.h>
#include <unistd.h>

#include "tracer/record/mapped_files.h"

namespace drec {

OutputFiles::OutputFiles(const StandardDescriptors& descriptors) {
  add(descriptors.output, DescriptorClass::kStdout);
  add(descriptors.error, DescriptorClass::kStderr);
}

void OutputFiles::add(int descriptor, DescriptorClass channel) {
  struct stat status {};
  if (fstat(descriptor, &status) != 0) return;
  // A guest that opens /dev/null does not mean its stdout, even if that goes there too.
  if (S_ISCHR(status.st_mode) && isatty(descriptor) == 0) return;
  outputs_.push_back({identity_of(status), channel, descriptor});
}

std::optional<DescriptorClass> OutputFiles::find(FileIdentity identity) const {
  for (const Output& output : outputs_) {
    if (output.identity == identity) return output.channel;
  }
  return std::nullopt;
}

bool OutputFiles::is_full(PieceKind channel) const {
  for (const Output& output : outputs_) {
    pollfd writable{output.descriptor, POLLOUT, 0};
    if (payload_kind(output.channel) == channel) return poll(&writable, 1, 0) == 0;
  }
  return false;
}

void OutputFiles::watch_all(DescriptorClasses& classes) const {
  for (const Output& output : outputs_) classes.watch(output.identity);
}

}  // namespace drec
