#include <doctest/doctest.h>
#include <elf.h>
#include <rapidcheck.h>

#include <algorithm>
#include <cstddef>
#include <string>

#include "tests/code/fixtures.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

Bytes fixture_bytes(std::string_view name) {
  return Analysed{fixture_path(name)}.code.read(0, kWholeFile);
}

// Mostly in the headers, the code and the tables, which lie at the two ends.
void damage(Bytes& bytes) {
  for (int count = *rc::gen::inRange(1, 60); count > 0; --count) {
    const int span = *rc::gen::element(0x200, 0x2000, 0x4000);
    const int distance = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, span));
    const std::size_t at = *rc::gen::arbitrary<bool>() ? distance : bytes.size() - 1 - distance;
    bytes[at] = *rc::gen::arbitrary<std::uint8_t>();
  }
}

}  // namespace

TEST_CASE("only 64-bit x86-64 executables and libraries open") {
  const Bytes good = fixture_bytes("indexed");
  for (const std::size_t field : {std::size_t{EI_MAG1}, std::size_t{EI_CLASS}, std::size_t{EI_DATA},
                                  offsetof(Elf64_Ehdr, e_type), offsetof(Elf64_Ehdr, e_machine)}) {
    Bytes bytes = good;
    bytes[field] = 4;
    CHECK(!CodeFile::open(file_holding(bytes)));
  }
  CHECK(!CodeFile::open(file_holding({})));
  CHECK(!CodeFile::open(file_holding(ByteView{good}.first(sizeof(Elf64_Ehdr) - 1))));
  CHECK(!CodeFile::open(Descriptor{}));
}

TEST_CASE("a file without sections is searched by its segments") {
  Bytes bytes = fixture_bytes("indexed");
  std::fill_n(&bytes[offsetof(Elf64_Ehdr, e_shoff)], sizeof(Elf64_Off), 0);
  CHECK(Analysed{file_holding(bytes)}.code.scan(0, kWholeFile).cpuid == labels("real_cpuid"));
}

TEST_CASE("a file that shrinks after it was opened has nothing past its new end") {
  Analysed fixture{file_holding(fixture_bytes("indexed"))};
  const std::uint64_t end = label("real_cpuid_first") + 64;
  must(fixture.file.resize(end));
  CHECK(fixture.code.scan(0, kWholeFile).cpuid == Offsets{label("real_cpuid_first")});
  CHECK(!fixture.code.instruction_before_call(label("call_number")));
  CHECK(fixture.code.read(end - 3, 100).size() == 3);
}

TEST_CASE("the search gives up on a file of nothing but candidates") {
  Bytes bytes = fixture_bytes("bare");
  const std::uint64_t end = label("unrecordable");
  for (std::uint64_t at = label("_start"); at < end; at += 2) {
    bytes[at] = 0x0f;
    bytes[at + 1] = 0xa2;
  }
  Analysed fixture{file_holding(bytes)};
  CHECK(fixture.code.scan(0, kWholeFile).resolver_restores.empty());
  CHECK(fixture.code.scan(end, kWholeFile).resolver_restores == labels("real_restore"));
}

TEST_CASE("whatever the damage, the answers name bytes of the right kind") {
  const Offsets calls = labels("call_");
  for (const char* name : kAllFixtures) {
    const Bytes good = fixture_bytes(name);
    CHECK(rc::check([&] {
      Bytes bytes = good;
      damage(bytes);
      const Descriptor file = file_holding(bytes);
      std::optional<CodeFile> code = CodeFile::open(file);
      if (!code) return;
      for (const std::uint64_t cpuid : code->scan(0, kWholeFile).cpuid) {
        RC_ASSERT(bytes.at(cpuid) == 0x0f && bytes.at(cpuid + 1) == 0xa2);
      }
      for (const std::uint64_t offset : code->find_unrecordable(0, kWholeFile)) {
        RC_ASSERT(offset < bytes.size());
      }
      for (const std::uint64_t call : calls) {
        if (const auto displaced = code->instruction_before_call(call)) {
          RC_ASSERT(displaced->bytes.size() >= 5U);
          RC_ASSERT(displaced->offset + displaced->bytes.size() == call);
        }
        for (const std::uint64_t slot : code->padding_near_call(call)) {
          RC_ASSERT(slot + 128 >= call + 2 && slot < call + 2 + 128);
        }
      }
    }));
  }
}

}  // namespace drec::test
