#include "tests/syscalls/kernel_probe.h"

#include <doctest/doctest.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ostream>

#include "syscalls/describe.h"
#include "syscalls/interpreter.h"
#include "syscalls/table.h"

namespace drec::test {
namespace {

constexpr char kPattern = '\xa5';

char* pointer_to(GuestAddress address) { return reinterpret_cast<char*>(address.value()); }
std::string_view view_of(Range range) { return {pointer_to(range.start), range.size}; }

// Like the runtime's, it faults on a bad address.
struct OwnMemory {
  bool read(GuestAddress address, void* out, std::size_t size) {
    std::memcpy(out, pointer_to(address), size);
    return true;
  }
  std::uint64_t text_size(GuestAddress address, std::uint64_t limit) {
    return std::min<std::uint64_t>(strnlen(pointer_to(address), limit) + 1, limit);
  }
};

bool covers(const std::vector<Range>& ranges, GuestAddress address) {
  return std::ranges::any_of(ranges, [&](Range range) { return range.contains(address); });
}

// The offset of the first byte that differs from `before` and is in none of `ranges`, or -1.
long first_missed_change(Range buffer, std::string_view before, const std::vector<Range>& ranges) {
  const std::string_view now = view_of(buffer);
  if (now == before) return -1;
  for (std::size_t i = 0; i < now.size(); ++i) {
    if (now[i] != before[i] && !covers(ranges, buffer.start + i)) return static_cast<long>(i);
  }
  return -1;
}

long first_unhashed(Range buffer, const std::vector<Range>& ranges) {
  for (std::size_t i = 0; i < buffer.size; ++i) {
    if (!covers(ranges, buffer.start + i)) return static_cast<long>(i);
  }
  return -1;
}

}  // namespace

KernelProbe::~KernelProbe() {
  for (const int descriptor : descriptors_) close(descriptor);
  for (const Buffer& buffer : buffers_) {
    munmap(pointer_to(buffer.range.start.page_start()),
           round_up_to_page(buffer.range.size) + kPageSize);
  }
}

char* KernelProbe::out(std::size_t size) {
  const std::size_t usable = round_up_to_page(size);
  void* pages = mmap(nullptr, usable + kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mprotect(pages, usable, PROT_READ | PROT_WRITE) == 0);
  char* start = static_cast<char*>(pages) + usable - size;
  std::memset(start, kPattern, size);
  buffers_.push_back({{GuestAddress{to_register(start)}, size}});
  return start;
}

char* KernelProbe::in(std::string_view bytes) {
  char* start = out(bytes.size());
  bytes.copy(start, bytes.size());
  buffers_.back().awaits_hashing = true;
  return start;
}

bool KernelProbe::is_inside_a_buffer(Range range) const {
  return std::ranges::any_of(
      buffers_, [&](const Buffer& buffer) { return buffer.range.intersection(range) == range; });
}

Probed KernelProbe::run(const Call& call) {
  const Row& row = find_row(call);
  INFO(describe_call(call, {}));
  REQUIRE(row.handling != Handling::kRefused);
  REQUIRE(row.handling != Handling::kOpaque);

  std::vector<std::string> before;
  before.reserve(buffers_.size());
  for (const Buffer& buffer : buffers_) before.emplace_back(view_of(buffer.range));

  OwnMemory memory;
  Capacities capacities;
  std::vector<Range> hashed;
  for_each_input(row, call, memory, capacities,
                 [&](Range range, InputKind) { hashed.push_back(range); });

  // The arguments that the row does not count must make no difference.
  auto args = call.args;
  std::fill(args.begin() + row.argument_count, args.end(), kGarbage | 0x5a5a5a5a);
  Probed probed;
  probed.result = syscall(call.number, args[0], args[1], args[2], args[3], args[4], args[5]);
  if (probed.result == -1) probed.result = -errno;
  INFO(describe_result(call, probed.result));

  std::vector<Range> writes;
  for_each_payload(row, call, probed.result, memory, [&](Range range) {
    hashed.push_back(range);
    probed.payload += view_of(range);
  });
  for_each_write(row, call, probed.result, capacities, memory, [&](Range range) {
    writes.push_back(range);
    probed.written += range.size;
  });

  if (probed.result != -EFAULT) {
    for (const Range range : hashed) CHECK(is_inside_a_buffer(range));
    for (const Range range : writes) CHECK(is_inside_a_buffer(range));
  }
  for (std::size_t i = 0; i < buffers_.size(); ++i) {
    CHECK(first_missed_change(buffers_[i].range, before[i], writes) == -1);
    if (buffers_[i].awaits_hashing && probed.result >= 0) {
      CHECK(first_unhashed(buffers_[i].range, hashed) == -1);
    }
    buffers_[i].awaits_hashing = false;
  }
  return probed;
}

Probed KernelProbe::run_successfully(const Call& call) {
  Probed probed = run(call);
  INFO(describe_call(call, {}), " = ", describe_result(call, probed.result));
  REQUIRE(probed.result >= 0);
  return probed;
}

}  // namespace drec::test
