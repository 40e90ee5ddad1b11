#include "tracer/control/x86_64/xsave.h"

#include <cpuid.h>
#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"

namespace drec {
namespace {

constexpr std::size_t kMaxImageSize = 16384;
constexpr std::size_t kX87PointersOffset = 6;
constexpr std::size_t kMxcsrOffset = 24;
constexpr std::size_t kInUseOffset = 512;  // XSTATE_BV

// x87, XMM, upper YMM, the AVX-512 masks, upper ZMM, ZMM16 to 31, and the APX registers. Guests
// are told that the CPU has no others.
constexpr std::array<std::uint32_t, 7> kComponents{0, 1, 2, 5, 6, 7, 19};

struct Part {
  std::size_t offset = 0;
  std::size_t size = 0;
};

// Where a component's bytes lie in the image. Empty if this CPU lacks it.
using Layout = std::array<Part, 2>;

Layout find_layout(std::uint32_t index) {
  if (index == 0) return {Part{0, 5}, Part{32, 128}};  // Control, status and tags; the stack.
  if (index == 1) return {Part{160, 256}};
  unsigned size = 0, offset = 0, ecx = 0, edx = 0;
  __get_cpuid_count(0xd, index, &size, &offset, &ecx, &edx);
  return {Part{offset, size}};
}

const Layout& layout_of(std::uint32_t index) {
  // Asked once, since cpuid is slow in a virtual machine.
  static const auto layouts = [] {
    std::array<Layout, kComponents.back() + 1> all{};
    for (const std::uint32_t component : kComponents) all[component] = find_layout(component);
    return all;
  }();
  static constexpr Layout kAbsent{};
  return index < layouts.size() ? layouts[index] : kAbsent;
}

Bytes initial_bytes(std::uint32_t index) {
  Bytes bytes(layout_of(index)[0].size + layout_of(index)[1].size);
  constexpr std::uint16_t kInitialControlWord = 0x37f;
  if (index == 0) std::memcpy(bytes.data(), &kInitialControlWord, sizeof kInitialControlWord);
  return bytes;
}

class Image {
 public:
  static Result<Image> read(const StoppedTask& task) {
    Image image;
    DREC_TRY(image.transfer(PTRACE_GETREGSET, task));
    return image;
  }

  Result<> transfer(__ptrace_request request, const StoppedTask& task) {
    iovec buffer{bytes_.data(), bytes_.size()};
    if (ptrace(request, raw(task.tid()), long{NT_X86_XSTATE}, &buffer) != 0) {
      return system_failure("reach the guest's vector registers");
    }
    bytes_.resize(buffer.iov_len);
    return {};
  }

  template <typename T>
  T get(std::size_t offset) const {
    T value{};
    std::memcpy(&value, bytes_.data() + offset, sizeof value);
    return value;
  }

  void set(std::size_t offset, auto value) {
    std::memcpy(bytes_.data() + offset, &value, sizeof value);
  }

  bool has(std::uint32_t index) const {
    const Part& first = layout_of(index)[0];
    return first.size > 0 && first.offset + first.size <= bytes_.size();
  }

  Bytes component(std::uint32_t index) const {
    if ((get<std::uint64_t>(kInUseOffset) >> index & 1) == 0) return initial_bytes(index);
    Bytes bytes;
    for (const Part& part : layout_of(index)) {
      std::copy_n(bytes_.begin() + part.offset, part.size, std::back_inserter(bytes));
    }
    return bytes;
  }

  void set_component(std::uint32_t index, ByteView bytes, bool in_use) {
    for (const Part& part : layout_of(index)) {
      std::copy_n(bytes.begin(), part.size, bytes_.begin() + part.offset);
      bytes = bytes.subspan(part.size);
    }
    const std::uint64_t others = get<std::uint64_t>(kInUseOffset) & ~(std::uint64_t{1} << index);
    set(kInUseOffset, others | std::uint64_t{in_use} << index);
  }

 private:
  Bytes bytes_ = Bytes(kMaxImageSize);
};

}  // namespace

Result<ExtendedRegisters> read_extended_registers(const StoppedTask& task) {
  const Image image = DREC_TRY(Image::read(task));
  ExtendedRegisters registers{.mxcsr = image.get<std::uint32_t>(kMxcsrOffset), .components = {}};
  for (const std::uint32_t index : kComponents) {
    if (!image.has(index)) continue;
    Bytes bytes = image.component(index);
    if (bytes != initial_bytes(index)) registers.components.push_back({index, std::move(bytes)});
  }
  return registers;
}

Result<> write_extended_registers(const StoppedTask& task, const ExtendedRegisters& registers) {
  Image image = DREC_TRY(Image::read(task));
  for (const std::uint32_t index : kComponents) {
    // The kernel takes MXCSR only along with XMM registers that are in use.
    if (image.has(index)) image.set_component(index, initial_bytes(index), index == 1);
  }
  for (const auto& [index, bytes] : registers.components) {
    if (!image.has(index) || bytes.size() != initial_bytes(index).size()) {
      return failure(
          "this CPU lacks registers that the recording used (XSAVE component {}); replay on a CPU "
          "like the one that recorded",
          index);
    }
    image.set_component(index, bytes, true);
  }
  image.set(kMxcsrOffset, registers.mxcsr);
  image.set(kX87PointersOffset, std::array<std::uint8_t, kMxcsrOffset - kX87PointersOffset>{});
  return image.transfer(PTRACE_SETREGSET, task);
}

}  // namespace drec
