#include "syscalls/table.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/syscall.h>

#include <cerrno>
#include <map>
#include <sstream>
#include <vector>

#include "syscalls/describe.h"
#include "syscalls/x86_64/legacy_calls.h"
#include "tests/support/scratch_folder.h"
#include "tests/syscalls/kernel_probe.h"

namespace drec::test {
namespace {

// The calls of an installed header, whose macros the build has listed.
std::map<std::uint32_t, std::string> calls_in(const std::string& header) {
  constexpr std::string_view kPrefix = "#define __NR_";
  std::map<std::uint32_t, std::string> calls;
  std::istringstream macros{read_file(DREC_MACRO_FOLDER "/" + header + ".macros")};
  for (std::string line; std::getline(macros, line);) {
    if (!line.starts_with(kPrefix)) continue;
    const std::size_t space = line.rfind(' ');
    calls[std::stoi(line.substr(space))] = line.substr(kPrefix.size(), space - kPrefix.size());
  }
  REQUIRE(calls.size() > 300);
  return calls;
}

int refusal_of(const Call& call) {
  const Row& row = find_row(call);
  return row.handling == Handling::kRefused ? row.refusal : 0;
}

TEST_CASE("every call of the kernel's header has a row and its name") {
  for (const auto& [number, name] : calls_in("unistd_64")) {
    CHECK(call_name(number) == name);
    CHECK(has_row(number));
  }
}

TEST_CASE("every row has a name") {
  for (std::uint32_t number = 0; number < 1024; ++number) {
    CAPTURE(number);
    CHECK(has_row(number) != call_name(number).starts_with("syscall_"));
  }
}

TEST_CASE("an unknown number is refused, and not quietly") {
  for (const std::uint32_t number : {400U, 512U, 0x40000000U | SYS_write, ~0U}) {
    const Row& row = find_row({number});
    CHECK(refusal_of({number}) == ENOSYS);
    CHECK(row.argument_count == 6);
    CHECK_FALSE(row.quiet);
  }
  CHECK(find_row({SYS_rseq}).quiet);
  CHECK(find_row({SYS_clone3}).quiet);
}

TEST_CASE("an unknown request fails as on a kernel that lacks it, but an ioctl runs") {
  CHECK(refusal_of({SYS_fcntl, {0, 9999}}) == EINVAL);
  CHECK(refusal_of({SYS_prctl, {9999}}) == EINVAL);
  CHECK(refusal_of({SYS_arch_prctl, {9999}}) == EINVAL);
  CHECK(refusal_of({SYS_madvise, {0, 0, MADV_HWPOISON}}) == EINVAL);
  CHECK(refusal_of({SYS_futex, {0, 99}}) == ENOSYS);
  CHECK(find_row({SYS_ioctl, {0, 9999}}).handling == Handling::kOpaque);
  CHECK(find_row({SYS_semctl, {0, 0, GETALL}}).handling == Handling::kOpaque);
}

TEST_CASE("a request is found by the bits that the kernel looks at") {
  CHECK(find_row({SYS_fcntl, {0, kGarbage | F_DUPFD}}).handling == Handling::kDuplicate);
  CHECK(find_row({SYS_prctl, {kGarbage | PR_SET_DUMPABLE}}).handling == Handling::kDumpable);
  CHECK(find_row({SYS_madvise, {0, 0, kGarbage | MADV_FREE}}).handling == Handling::kMadvise);
  CHECK(find_row({SYS_futex, {0, FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME}}).blocks ==
        Blocks::kAlways);
  CHECK(find_row({SYS_prlimit64, {0, 0, 0}}).handling == Handling::kPlain);
  CHECK(find_row({SYS_prlimit64, {0, 0, 1UL << 32}}).handling == Handling::kSetLimit);
}

TEST_CASE("a legacy call becomes the call of the same name") {
  int translated = 0;
  for (const auto& [number, name] : calls_in("unistd_32")) {
    const std::optional<std::uint32_t> native = translate_legacy_call(number);
    if (!native) continue;
    ++translated;
    CHECK(call_name(*native) == (name.ends_with("id32") ? name.substr(0, name.size() - 2) : name));
  }
  CHECK(translated > 30);
  CHECK_FALSE(translate_legacy_call(146));  // writev, whose iovecs have another layout.
}

TEST_CASE("calls read as in strace") {
  using namespace std::string_view_literals;
  const std::string long_path = "/" + std::string(40, 'p');
  const std::vector<KnownBytes> known{{GuestAddress{0x1000}, "/etc/passwd\0"sv},
                                      {GuestAddress{0x2000}, "a\0\"\n"sv},
                                      {GuestAddress{0x3000}, long_path}};
  const auto describe = [&](const Call& call) { return describe_call(call, known); };
  constexpr auto kCwd = static_cast<std::uint32_t>(AT_FDCWD);

  CHECK(describe({SYS_openat, {kCwd, 0x1000, O_CLOEXEC, 0}}) ==
        R"(openat(AT_FDCWD, "/etc/passwd", 0x80000, 0))");
  CHECK(describe({SYS_mkdir, {0x3000, 0755}}) == "mkdir(\"" + long_path + "\", 0755)");
  CHECK(describe({SYS_read, {3, 0x3000, 4096}}) ==
        "read(3, \"" + long_path.substr(0, 32) + "\"..., 4096)");
  CHECK(describe({SYS_read, {3, 0x2000, 4}}).find('\n') == std::string::npos);
  CHECK(describe({SYS_write, {kGarbage | 1, 0x5000, 18}}) == "write(1, 0x5000, 18)");
  CHECK(describe({SYS_fstat, {~0U, 0x2000}}) == "fstat(-1, 0x2000)");
  CHECK(describe({SYS_ioctl, {1, TCGETS, 0}}) == "ioctl(1, 0x5401, NULL)");
  CHECK(describe({SYS_getpid, {1, 2}}) == "getpid()");
  CHECK(call_name(1234) == "syscall_1234");
}

TEST_CASE("results read as in strace") {
  CHECK(describe_result({SYS_read}, 3) == "3");
  CHECK(describe_result({SYS_mmap}, 0x7f0000001000) == "0x7f0000001000");
  CHECK(describe_result({SYS_mmap}, -ENOENT) == "-1 ENOENT (No such file or directory)");
  CHECK(describe_result({SYS_read}, -524) == "-1 (errno 524)");
  CHECK(describe_result({SYS_read}, kRestartIfAsked) == "? (interrupted)");
}

}  // namespace
}  // namespace drec::test
