#include "hashcheck/event_hash.h"

#include <doctest/doctest.h>

#include <set>
#include <vector>

namespace drec::test {
namespace {

std::uint64_t hash_in_two_parts(const std::vector<std::uint8_t>& bytes, std::size_t first_size) {
  EventHash hash;
  hash.add_bytes(bytes.data(), first_size);
  hash.add_bytes(bytes.data() + first_size, bytes.size() - first_size);
  return hash.extend(0);
}

TEST_CASE("an event's hash sees every bit and the length of a buffer") {
  std::set<std::uint64_t> hashes;
  std::vector<std::uint8_t> bytes;
  for (; bytes.size() < 3 * EventHash::kBlockSize + 5; bytes.push_back(0)) {
    CHECK(hashes.insert(hash_in_two_parts(bytes, 0)).second);
  }
  for (std::uint8_t& byte : bytes) {
    for (byte = 1; byte != 0; byte <<= 1) CHECK(hashes.insert(hash_in_two_parts(bytes, 0)).second);
  }
}

TEST_CASE("an event's hash is the same for a buffer that is added in whole blocks") {
  std::vector<std::uint8_t> bytes(3 * EventHash::kBlockSize + 5);
  for (std::size_t at = 0; at < bytes.size(); ++at) bytes[at] = static_cast<std::uint8_t>(at / 3);
  for (std::size_t blocks = 1; blocks <= 3; ++blocks) {
    CHECK(hash_in_two_parts(bytes, blocks * EventHash::kBlockSize) == hash_in_two_parts(bytes, 0));
  }
}

}  // namespace
}  // namespace drec::test
