// A task's floating-point and vector registers as this CPU saves them. Unlike ExtendedRegisters it
// keeps the x87 pointers, which a thread can read, and which survive a switch to another.
#pragma once

#include <memory>

#include "base/bytes.h"
#include "tracer/control/task.h"

namespace drec {

class XsaveImage {
 public:
  static Result<XsaveImage> read(const StoppedTask& task);
  Result<> write(const StoppedTask& task) const;

 private:
  explicit XsaveImage(ByteView bytes)
      : bytes_(std::make_shared<const Bytes>(bytes.begin(), bytes.end())) {}

  std::shared_ptr<const Bytes> bytes_;
};

}  // namespace drec
