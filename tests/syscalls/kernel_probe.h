// Makes real calls, and compares what the kernel did to memory with what the table says.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "base/address.h"
#include "syscalls/call.h"

namespace drec::test {

// Set in the half of a register that the kernel ignores for an int.
inline constexpr std::uint64_t kGarbage = 0xdeadbeef00000000;

struct Probed {
  std::int64_t result = 0;
  std::uint64_t written = 0;  // By the table.
  std::string payload;
};

// Every buffer ends at a guard page, so the kernel fails if it needs more than the test gave it.
// Each call checks that
// - every byte that changed is among the table's writes;
// - no range of the table leaves its buffer;
// - a buffer from in() or text() is hashed in full by the first call after it, if that succeeds.
class KernelProbe {
 public:
  KernelProbe() = default;
  KernelProbe(const KernelProbe&) = delete;
  KernelProbe& operator=(const KernelProbe&) = delete;
  ~KernelProbe();

  // Filled with a pattern.
  char* out(std::size_t size);
  char* in(std::string_view bytes);
  char* text(const std::string& text) { return in({text.c_str(), text.size() + 1}); }

  template <typename T>
  T* out() {
    return reinterpret_cast<T*>(out(sizeof(T)));
  }

  template <typename T>
  T* in_struct(const T& value) {
    return reinterpret_cast<T*>(in({reinterpret_cast<const char*>(&value), sizeof value}));
  }

  template <typename... Arguments>
  Probed attempt(std::uint32_t number, Arguments... arguments) {
    return run({number, {to_register(arguments)...}});
  }

  // As attempt(), but the call must succeed.
  template <typename... Arguments>
  Probed call(std::uint32_t number, Arguments... arguments) {
    return run_successfully({number, {to_register(arguments)...}});
  }

  // As call(), for one that returns a descriptor. It closes with the probe.
  template <typename... Arguments>
  int open(std::uint32_t number, Arguments... arguments) {
    return own(static_cast<int>(call(number, arguments...).result));
  }

  int own(int descriptor) { return descriptors_.emplace_back(descriptor); }

 private:
  struct Buffer {
    Range range;
    bool awaits_hashing = false;
  };

  template <typename T>
  static std::uint64_t to_register(T value) {
    if constexpr (std::is_pointer_v<T> || std::is_null_pointer_v<T>) {
      return reinterpret_cast<std::uintptr_t>(value);
    } else {
      return static_cast<std::uint64_t>(value);
    }
  }

  Probed run(const Call& call);
  Probed run_successfully(const Call& call);
  bool is_inside_a_buffer(Range range) const;

  std::vector<Buffer> buffers_;
  std::vector<int> descriptors_;
};

}  // namespace drec::test
