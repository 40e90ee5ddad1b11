// The interpreter on memory that no kernel would accept.
#include "syscalls/interpreter.h"

#include <doctest/doctest.h>
#include <rapidcheck.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <vector>

#include "syscalls/table.h"
#include "syscalls/x86_64/all_rows.h"

namespace drec::test {
namespace {

static_assert(sizeof(rows::KernelMmsghdr) == sizeof(mmsghdr));
static_assert(offsetof(rows::KernelMsghdr, flags) == offsetof(msghdr, msg_flags));

constexpr GuestAddress kBase{0x10000};

// Only what was added is readable.
struct FakeMemory {
  bool read(GuestAddress address, void* out, std::size_t size) {
    ++reads;
    const Range wanted{address, size};
    if (Range{kBase, bytes.size()}.intersection(wanted) != wanted) return false;
    std::memcpy(out, &bytes[address - kBase], size);
    return true;
  }

  std::uint64_t text_size(GuestAddress address, std::uint64_t limit) {
    ++reads;
    if (!Range{kBase, bytes.size()}.contains(address)) return 0;
    const std::size_t end = std::min(bytes.find('\0', address - kBase), bytes.size() - 1) + 1;
    return std::min(end - (address - kBase), limit);
  }

  template <typename T>
  GuestAddress add(const std::vector<T>& items) {
    const GuestAddress start = kBase + bytes.size();
    bytes.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof(T));
    return start;
  }

  std::string bytes;
  std::uint64_t reads = 0;
};

struct Walk {
  std::vector<Range> inputs;
  std::vector<Range> payload;
  std::vector<Range> writes;
};

Walk walk(const Row& row, const Call& call, std::int64_t result, FakeMemory& memory) {
  Walk found;
  Capacities capacities;
  for_each_input(row, call, memory, capacities,
                 [&](Range range, InputKind) { found.inputs.push_back(range); });
  for_each_payload(row, call, result, memory, [&](Range range) { found.payload.push_back(range); });
  for_each_write(row, call, result, capacities, memory,
                 [&](Range range) { found.writes.push_back(range); });
  return found;
}

Walk walk(const Call& call, std::int64_t result, FakeMemory& memory) {
  return walk(find_row(call), call, result, memory);
}

std::vector<GuestAddress> each_byte_of(const std::vector<Range>& ranges) {
  std::vector<GuestAddress> addresses;
  for (const Range range : ranges) {
    for (std::uint64_t i = 0; i < range.size; ++i) addresses.push_back(range.start + i);
  }
  return addresses;
}

std::vector<GuestAddress> first_bytes_of(const std::vector<Range>& ranges, std::size_t count) {
  std::vector<GuestAddress> addresses = each_byte_of(ranges);
  addresses.resize(std::min(count, addresses.size()));
  return addresses;
}

// A Range has the layout of an iovec.
std::vector<Range> any_iovecs() {
  std::vector<Range> iovecs(*rc::gen::inRange(0, 8));
  for (Range& iovec : iovecs) {
    iovec.start = GuestAddress{0x100000U + *rc::gen::inRange(0, 1000)};
    iovec.size = *rc::gen::inRange(0, 20);
  }
  return iovecs;
}

TEST_CASE("a result counts the first bytes of the iovecs") {
  CHECK(rc::check([] {
    FakeMemory memory;
    const std::vector<Range> iovecs = any_iovecs();
    Call call{SYS_readv, {0, memory.add(iovecs).value(), iovecs.size()}};
    const int result = *rc::gen::inRange(0, 200);
    RC_ASSERT(each_byte_of(walk(call, result, memory).writes) == first_bytes_of(iovecs, result));
    RC_ASSERT(each_byte_of(walk(call, -EFAULT, memory).writes) == each_byte_of(iovecs));
    RC_ASSERT(walk(call, -EAGAIN, memory).writes.empty());
    call.number = SYS_writev;
    RC_ASSERT(each_byte_of(walk(call, result, memory).payload) == first_bytes_of(iovecs, result));
  }));
}

TEST_CASE("each message that a result counts has moved its own length") {
  CHECK(rc::check([] {
    FakeMemory memory;
    std::vector<rows::KernelMmsghdr> messages(*rc::gen::inRange(1, 6));
    const std::size_t result = *rc::gen::inRange<std::size_t>(0, messages.size() + 1);
    std::vector<GuestAddress> moved;
    for (std::size_t i = 0; i < messages.size(); ++i) {
      const std::vector<Range> iovecs = any_iovecs();
      messages[i].header.iovecs = memory.add(iovecs);
      messages[i].header.iovec_count = iovecs.size();
      messages[i].size = *rc::gen::inRange(0, 100);
      if (i >= result) continue;
      for (const GuestAddress byte : first_bytes_of(iovecs, messages[i].size))
        moved.push_back(byte);
    }
    const GuestAddress array = memory.add(messages);
    Call call{SYS_sendmmsg, {0, array.value(), messages.size()}};
    RC_ASSERT(each_byte_of(walk(call, result, memory).payload) == moved);

    call.number = SYS_recvmmsg;
    std::vector<Range> writes = walk(call, result, memory).writes;
    const Range counted{array, result * sizeof(mmsghdr)};
    std::erase_if(writes, [&](Range range) { return counted.contains(range.start); });
    RC_ASSERT(each_byte_of(writes) == moved);
  }));
}

TEST_CASE("execve hands over its strings and the pointers to them") {
  FakeMemory memory;
  const GuestAddress first = memory.add<char>({'a', 'b', 0, 'c', 0});
  const GuestAddress argv = memory.add<GuestAddress>({first, first + 3, {}});
  const std::vector<Range> expected{{first, 3}, {first, 3}, {first + 3, 2}, {argv, 24}};
  CHECK((walk({SYS_execve, {first.value(), argv.value(), 0}}, 0, memory).inputs == expected));
}

TEST_CASE("a count that the kernel rejects is not walked") {
  FakeMemory memory;
  memory.bytes.assign(1 << 16, 'x');
  const std::uint64_t at = kBase.value();
  CHECK(walk({SYS_writev, {0, at, 1025}}, -EINVAL, memory).inputs.empty());
  CHECK(walk({SYS_poll, {at, ~0UL}}, -EINVAL, memory).inputs.empty());
  CHECK(walk({SYS_connect, {0, at, 129}}, -EINVAL, memory).inputs.empty());
  CHECK(walk({SYS_select, {~0UL, at}}, -EINVAL, memory).inputs.empty());
  CHECK(memory.reads == 0);
}

TEST_CASE("no row does unbounded work, whatever its arguments and memory hold") {
  CHECK(rc::check([](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const auto any_word = [&]() -> std::uint64_t {
      const std::uint64_t kind = random() % 4;
      if (kind == 0) return random() % 4;
      return kind == 1 ? random() >> random() % 64 : kBase.value() + random() % 512 * 8;
    };
    FakeMemory memory;
    std::vector<std::uint64_t> words(512);
    std::ranges::generate(words, any_word);
    memory.add(words);

    for (const Row& row : rows::kAllRows) {
      Call call{row.key.number};
      std::ranges::generate(call.args, any_word);
      const std::int64_t results[] = {-EFAULT, -EINVAL, kRestartWithBlock, 0, 5, 1L << 40};
      memory.reads = 0;
      const Walk found = walk(row, call, results[random() % std::size(results)], memory);
      bool is_sound = memory.reads < 3 * 64 * 256;  // Three walks, of what fits into the memory.
      for (const auto* ranges : {&found.inputs, &found.payload, &found.writes}) {
        for (const Range range : *ranges) is_sound &= !range.empty() && !range.start.is_null();
      }
      for (const Range range : found.inputs) is_sound &= range.size <= 128 << 20;
      if (!is_sound) RC_FAIL("call " + std::to_string(call.number));
    }
  }));
}

TEST_CASE("a list of strings that never ends is cut off") {
  FakeMemory memory;
  memory.add(std::vector<char>(1 << 20, 'x'));
  const GuestAddress argv = memory.add(std::vector<GuestAddress>(10000, kBase));
  std::uint64_t total = 0;
  for (const Range range : walk({SYS_execve, {0, argv.value(), 0}}, -E2BIG, memory).inputs) {
    total += range.size;
  }
  CHECK(total > 6 << 20);
  CHECK(total < 7 << 20);
}

}  // namespace
}  // namespace drec::test
