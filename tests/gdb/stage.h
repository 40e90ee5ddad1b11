// Runs the machine code of a condition in this process.
#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <stdexcept>

#include "base/memory_reader.h"
#include "replayer/timeline/x86_64/run_state.h"

namespace drec::gdb {

// Three pages of this process: data, in which each byte holds the low bits of its address, code,
// and the RunState.
class Stage final : public MemoryReader {
 public:
  static constexpr Range kData{kRunState - 2 * kPageSize, kPageSize};
  static constexpr std::size_t kMaxFilter = kPageSize - 4;

  // By gdb's numbers: rax, rcx, rdx, rsi and rdi.
  static bool sets_register(std::uint64_t number) { return number <= 5 && number != 1; }

  Stage() {
    if (mmap(data_, 3 * kPageSize, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) != data_) {
      throw std::runtime_error{"cannot map the stage"};
    }
    std::iota(data_, data_ + kPageSize, std::uint8_t{0});
  }
  ~Stage() override { munmap(data_, 3 * kPageSize); }

  std::size_t read_some(GuestAddress address, MutableByteView out) const override {
    if (!kData.contains(address) || !kData.contains(address + out.size())) return 0;
    std::memcpy(out.data(), data_ + (address - kData.start), out.size());
    return out.size();
  }

  // Calls it as a function of rdi, rsi and rdx. It must give back rdx as it was.
  bool lets_by(Bytes filter, const Registers& registers) const {
    if (filter.size() > kMaxFilter) throw std::length_error{"the filter is too long"};
    filter.insert(filter.end(), {0x48, 0x89, 0xc8, 0xc3});  // mov %rcx, %rax; ret
    std::ranges::copy(filter, data_ + kPageSize);
    reinterpret_cast<RunState*>(kRunState.value())->saved = {registers.rax, registers.rcx};
    struct Words {
      std::uint64_t rax, rdx;
    };
    const Words words = reinterpret_cast<Words (*)(std::uint64_t, std::uint64_t, std::uint64_t)>(
        data_ + kPageSize)(registers.rdi, registers.rsi, registers.rdx);
    if (words.rdx != registers.rdx) throw std::logic_error{"the filter has changed rdx"};
    return words.rax == 0;
  }

 private:
  std::uint8_t* data_ = reinterpret_cast<std::uint8_t*>(kData.start.value());
};

}  // namespace drec::gdb
