#include <dlfcn.h>
#include <doctest/doctest.h>
#include <sys/auxv.h>

#include <algorithm>
#include <string>

#include "tests/code/fixtures.h"
#include "tracer/control/code/x86_64/generated_code.h"

namespace drec::test {
namespace {

// The first syscall instruction of a function of this process's libc, whose code is linked at its
// file offsets.
std::uint64_t first_call_in(const char* name, const Dl_info& libc, CodeFile& code) {
  const auto* function = static_cast<const char*>(dlsym(RTLD_NEXT, name));
  const std::uint64_t offset = function - static_cast<const char*>(libc.dli_fbase);
  const Bytes bytes = code.read(offset, 256);
  const Bytes syscall = {0x0f, 0x05};
  const auto found = std::search(bytes.begin(), bytes.end(), syscall.begin(), syscall.end());
  REQUIRE(found != bytes.end());
  return offset + (found - bytes.begin());
}

}  // namespace

TEST_CASE("real instructions are found, and not data or operands with the same bytes") {
  for (const std::string name : kAllFixtures) {
    CAPTURE(name);
    Analysed fixture{fixture_path(name)};
    const CodeFile::Findings findings = fixture.code.scan(0, kWholeFile);
    CHECK(findings.cpuid == labels("real_cpuid"));
    CHECK(findings.xgetbv == labels("real_xgetbv"));
    CHECK(findings.resolver_restores == labels("real_restore"));
    CHECK(fixture.code.find_unrecordable(0, kWholeFile) == labels("real_unrecordable"));
  }
}

TEST_CASE("a scan keeps to its part of the file") {
  Analysed fixture{fixture_path("indexed")};
  const std::uint64_t cpuid = label("real_cpuid_in_case");
  CHECK(fixture.code.scan(cpuid, 1).cpuid == Offsets{cpuid});
  CHECK(fixture.code.scan(cpuid + 1, kWholeFile).cpuid == Offsets{label("real_cpuid_far")});
  const std::uint64_t restore = label("real_restore_xsave");
  CHECK(fixture.code.scan(restore, 5).resolver_restores == Offsets{restore});
  CHECK(fixture.code.scan(restore, 4).resolver_restores.empty());
  CHECK(fixture.code.scan(kWholeFile, kWholeFile).cpuid.empty());
}

TEST_CASE("an opcode is found wherever it lies in the pieces that are read") {
  Analysed fixture{fixture_path("indexed")};
  const std::uint64_t cpuid = label("real_cpuid_far");
  for (std::uint64_t lead = (32 << 10) - 40; lead <= (32 << 10) + 40; ++lead) {
    CHECK(fixture.code.scan(cpuid - lead, kWholeFile).cpuid == Offsets{cpuid});
  }
}

TEST_CASE("a long instruction that works anywhere is displaced") {
  for (const std::string name : kAllFixtures) {
    Analysed fixture{fixture_path(name)};
    for (const std::string site : {"number", "stack_load", "stack_store", "address", "sigreturn"}) {
      CAPTURE(name);
      CAPTURE(site);
      const std::uint64_t before = label("before_" + site);
      const std::uint64_t call = label("call_" + site);
      const auto displaced = fixture.code.instruction_before_call(call);
      REQUIRE(displaced);
      CHECK(displaced->offset == before);
      CHECK(displaced->bytes == fixture.code.read(before, call - before));
    }
  }
}

TEST_CASE("an instruction stays if it is short, may fault, depends on its place or is entered") {
  for (const std::string name : kAllFixtures) {
    Analysed fixture{fixture_path(name)};
    for (const std::string site : {"short", "relative", "heap_load", "thread_load", "new_stack",
                                   "after_call", "behind_data", "overlapped"}) {
      CAPTURE(name);
      CAPTURE(site);
      CHECK(!fixture.code.instruction_before_call(label("call_" + site)));
    }
    CHECK(!fixture.code.instruction_before_call(label("before_stack_load")));
  }
}

TEST_CASE("calls that share dead padding get the same slots, nearest first") {
  const std::uint64_t padding = label("slot_padded");
  for (const std::string name : kAllFixtures) {
    CAPTURE(name);
    Analysed fixture{fixture_path(name)};
    const Offsets slots = fixture.code.padding_near_call(label("call_padded_second"));
    REQUIRE(slots.size() >= 2);
    CHECK(Offsets{slots[0], slots[1]} == Offsets{padding + 1, padding + 6});
    CHECK(std::ranges::is_permutation(slots,
                                      fixture.code.padding_near_call(label("call_padded_first"))));
  }
}

TEST_CASE("NOPs that may run are no padding") {
  for (const std::string name : kAllFixtures) {
    CAPTURE(name);
    CHECK(Analysed{fixture_path(name)}.code.padding_near_call(label("call_among_live_nops")) ==
          Offsets{});
  }
  for (const std::string name : kDescribedFixtures) {
    CAPTURE(name);
    CHECK(Analysed{fixture_path(name)}.code.padding_near_call(label("call_near_table")) ==
          Offsets{});
  }
}

TEST_CASE("padding after a call is dead only where the function is known to end") {
  const std::uint64_t call = label("call_before_no_return");
  for (const std::string name : kDescribedFixtures) {
    CAPTURE(name);
    CHECK(Analysed{fixture_path(name)}.code.padding_near_call(call) ==
          Offsets{label("slot_no_return") + 4});
  }
  CHECK(Analysed{fixture_path("bare")}.code.padding_near_call(call) == Offsets{});
}

TEST_CASE("the system's loader has cpuid instructions and lazy-binding trampolines") {
  Dl_info loader{};
  REQUIRE(dladdr(reinterpret_cast<void*>(getauxval(AT_BASE)), &loader) != 0);
  const CodeFile::Findings findings = Analysed{loader.dli_fname}.code.scan(0, kWholeFile);
  CHECK(findings.cpuid.size() >= 10);
  CHECK(findings.resolver_restores.size() >= 2);
}

TEST_CASE("the frequent calls of the system's libc can be patched") {
  Dl_info libc{};
  REQUIRE(dladdr(dlsym(RTLD_NEXT, "getdents64"), &libc) != 0);
  Analysed file{libc.dli_fname};
  for (const std::string name : {"getdents64", "lseek", "fstatat", "getpid", "syscall"}) {
    CAPTURE(name);
    const std::uint64_t call = first_call_in(name.c_str(), libc, file.code);
    CHECK((file.code.instruction_before_call(call) || !file.code.padding_near_call(call).empty()));
  }
}

TEST_CASE("generated code is searched by opcode") {
  for (std::size_t at = 0; at < 99; ++at) {
    Bytes code(100, 0x0f);
    code[at + 1] = 0xae;
    CHECK(!may_hold_cpuid(code));
    code[at + 1] = 0xa2;
    CHECK(may_hold_cpuid(code));
  }
  const auto mnemonic = [](const Bytes& code) {
    return std::string{first_unrecordable(code).value_or(Unrecordable{}).mnemonic};
  };
  CHECK(mnemonic({0x48, 0x0f, 0xc7, 0xf0}) == "rdrand");
  CHECK(mnemonic({0x0f, 0xc7, 0xf9}) == "rdseed");
  CHECK(mnemonic({0xf3, 0x41, 0x0f, 0xc7, 0xf8}) == "rdpid");
  CHECK(mnemonic({0xc7, 0xf8, 4, 0, 0, 0}) == "xbegin");
  CHECK(mnemonic({0x48, 0x0f, 0xc7, 0x0f, 0x0f, 0xc7}).empty());
  CHECK(first_unrecordable(Bytes{0x90, 0x0f, 0xc7, 0xf0}).value().offset == 1);
}

}  // namespace drec::test
