// Which of a guest's descriptors need more than a plain record when written to. Both paths keep
// this table, in shared memory. Compiles freestanding.
#pragma once

#include <sys/stat.h>

#include <array>
#include <atomic>
#include <compare>
#include <cstdint>
#include <optional>

#include "syscalls/call.h"
#include "syscalls/handling.h"

namespace drec {

enum class DescriptorClass : std::uint8_t {
  kUnknown,  // Not written to since it was opened.
  kPlain,
  kStdout,
  kStderr,
  kMemory,  // Writing to it changes a guest's memory: a mapped file, or /proc/PID/mem.
};

struct FileIdentity {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;

  constexpr auto operator<=>(const FileIdentity&) const = default;
};

// True for every /proc/PID/mem, and for few other files. Each such file has an identity of its own,
// so they are too many to watch.
constexpr bool may_be_process_memory(const struct stat& file) {
  constexpr blksize_t kBlockSizeOfProc = 1024;
  return file.st_mode == (S_IFREG | S_IRUSR | S_IWUSR) && file.st_size == 0 &&
         file.st_blksize == kBlockSizeOfProc;
}

// The descriptor whose file a call changes.
constexpr std::optional<int> written_descriptor(Handling handling, const Call& call) {
  switch (handling) {
    case Handling::kWrite:
    case Handling::kWriteAt:
    case Handling::kChangeFile:
    case Handling::kTransferToFirst:
      return static_cast<int>(call.args[0]);
    case Handling::kTransferToSecond:
      return static_cast<int>(call.args[1]);
    case Handling::kTransferToThird:
      return static_cast<int>(call.args[2]);
    default:
      return std::nullopt;
  }
}

// A descriptor gets its class at the first write, from the identity of its file. That covers every
// way to obtain one, from /dev/stdout to SCM_RIGHTS.
class DescriptorClasses {
 public:
  // Higher descriptors work too, but are classified anew at each write.
  static constexpr int kTracked = 4096;

  DescriptorClass of(int descriptor) const {
    return is_tracked(descriptor) ? classes_[descriptor] : DescriptorClass::kUnknown;
  }

  void set(int descriptor, DescriptorClass value) {
    if (is_tracked(descriptor)) classes_[descriptor] = value;
  }

  // False only if descriptors of this file are certainly plain.
  bool may_be_watched(FileIdentity file) const {
    return (watched_[bit_of(file) / 64] >> bit_of(file) % 64 & 1) != 0;
  }

  void watch(FileIdentity file) {
    watched_[bit_of(file) / 64] |= std::uint64_t{1} << bit_of(file) % 64;
    std::atomic_thread_fence(std::memory_order_seq_cst);  // See set_plain().
    for (DescriptorClass& known : classes_) {
      if (known != DescriptorClass::kPlain) continue;
      DescriptorClass plain = DescriptorClass::kPlain;
      std::atomic_ref{known}.compare_exchange_strong(plain, DescriptorClass::kUnknown);
    }
  }

  // False if the file may be watched, even by a watch() that runs meanwhile.
  bool set_plain(int descriptor, FileIdentity file) {
    set(descriptor, DescriptorClass::kPlain);
    std::atomic_thread_fence(std::memory_order_seq_cst);
    if (!may_be_watched(file)) return true;
    set(descriptor, DescriptorClass::kUnknown);
    return false;
  }

  void forget_classes() {
    for (DescriptorClass& known : classes_) known = DescriptorClass::kUnknown;
  }

  // Doing this twice for one call is harmless, which lets the supervisor take over at any point.
  void follow(Handling handling, const Call& call, std::int64_t result) {
    constexpr std::uint64_t kOnlyOnExec = 4;  // CLOSE_RANGE_CLOEXEC
    const auto first = static_cast<std::uint32_t>(call.args[0]);
    if (handling == Handling::kClose && !is_restart(result)) {
      set(static_cast<int>(first), DescriptorClass::kUnknown);
    } else if (handling == Handling::kDuplicate && result >= 0) {
      set(static_cast<int>(result), of(static_cast<int>(first)));
    } else if (handling == Handling::kCloseRange && result == 0 &&
               (call.args[2] & kOnlyOnExec) == 0) {
      const auto last = static_cast<std::uint32_t>(call.args[1]);
      for (std::uint32_t closed = first; closed <= last && closed < kTracked; ++closed) {
        classes_[closed] = DescriptorClass::kUnknown;
      }
    }
  }

 private:
  static constexpr unsigned kWatchBitsLog2 = 15;

  static bool is_tracked(int descriptor) { return descriptor >= 0 && descriptor < kTracked; }

  static std::uint64_t bit_of(FileIdentity file) {
    return (file.inode + (file.device << 32)) * 0x9e3779b97f4a7c15 >> (64 - kWatchBitsLog2);
  }

  std::array<DescriptorClass, kTracked> classes_;
  std::array<std::uint64_t, (1U << kWatchBitsLog2) / 64> watched_;
};

}  // namespace drec
