// A real process that changes its memory on command, and a running digest that is told of it.
#pragma once

#include <linux/userfaultfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <cstring>
#include <memory>

#include "hashcheck/running_digest.h"
#include "tests/hashcheck/stopped_child.h"

namespace drec::test {

inline constexpr int kReadWrite = PROT_READ | PROT_WRITE;

class FollowedChild {
 public:
  RunningDigest digest;

  const StoppedChild& process() const { return process_; }
  AddressSpaceView view() const { return {process_.task(), process_}; }
  std::vector<item::Position::Page> update() { return must(digest.update(view())); }

  // False, with a message, where the system does not offer it.
  bool track_writes() {
    const long number = call(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    const Descriptor pidfd{static_cast<int>(syscall(SYS_pidfd_open, raw(process_.task()), 0))};
    Descriptor taken{static_cast<int>(syscall(SYS_pidfd_getfd, pidfd.get(), number, 0))};
    call(SYS_close, number);
    std::optional<WriteTracker> tracker = WriteTracker::adopt(std::move(taken), process_.task());
    if (!tracker) {
      MESSAGE("skipped: this system cannot track writes");
      return false;
    }
    digest.track_writes(std::move(*tracker));
    return true;
  }

  // -1 if it fails. The digest is not told.
  template <typename... Args>
  long call(long number, Args... args) {
    return run([](const Words& w) { return syscall(w[0], w[1], w[2], w[3], w[4], w[5], w[6]); },
               number, args...);
  }

  void fill(Range range, int byte) {
    run(
        [](const Words& w) {
          return to_word(std::memset(to_pointer(w[0]), static_cast<int>(w[1]), w[2]));
        },
        range.start, byte, range.size);
  }
  void store(GuestAddress address, int byte) { fill({address, 1}, byte); }
  void load(GuestAddress address) {
    run([](const Words& w) -> long { return *static_cast<volatile char*>(to_pointer(w[0])); },
        address);
  }

  // The copy overwrites `range`, and shares the other pages until the next copy is made.
  void fork_copy(Range range) {
    if (copy_ > 0) {
      call(SYS_kill, copy_, SIGKILL);
      call(SYS_wait4, copy_, 0, 0, 0);
    }
    const auto make_copy = [](const Words& w) -> long {
      const long copy = syscall(SYS_fork);
      if (copy != 0) return copy;
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      syscall(SYS_getrandom, w[0], w[1], 0);
      kill(getpid(), SIGSTOP);
      _exit(0);
    };
    copy_ = run(make_copy, range.start, range.size);
    REQUIRE(copy_ > 0);
    REQUIRE(call(SYS_wait4, copy_, 0, WUNTRACED, 0) == copy_);
  }

  // These tell the digest what the recorder would.

  void map(Range range, int protection = kReadWrite, int flags = MAP_PRIVATE, int file = -1) {
    flags |= MAP_FIXED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
    REQUIRE(call(SYS_mmap, range.start, range.size, protection, flags, file, 0) != -1);
    digest.follow(item::MapMemory{.range = range,
                                  .protection = protection,
                                  .shared = (flags & MAP_SHARED) != 0,
                                  .file = file < 0 ? std::nullopt : std::optional{FileId{}}});
  }
  void unmap(Range range) {
    REQUIRE(call(SYS_munmap, range.start, range.size) == 0);
    digest.follow(item::UnmapMemory{range});
  }
  void protect(Range range, int protection) {
    call(SYS_mprotect, range.start, range.size, protection);
    digest.follow(item::ProtectMemory{range, protection});
  }
  void discard(Range range, bool punch_hole = false) {
    call(SYS_madvise, range.start, range.size, punch_hole ? MADV_REMOVE : MADV_DONTNEED);
    digest.follow(item::DiscardMemory{range, punch_hole});
  }
  bool remap(Range from, Range to, bool keep_source = false) {
    int flags = to.start == from.start ? 0 : MREMAP_MAYMOVE | MREMAP_FIXED;
    if (keep_source) flags |= MREMAP_DONTUNMAP;
    if (call(SYS_mremap, from.start, from.size, to.size, flags, to.start) == -1) return false;
    digest.follow(item::RemapMemory{from, to, keep_source});
    return true;
  }

 private:
  using Words = std::array<std::uint64_t, 7>;
  struct Command {
    long (*action)(const Words&);
    Words words;
    long result;
  };

  static std::uint64_t to_argument(GuestAddress address) { return address.value(); }
  static std::uint64_t to_argument(auto number) { return static_cast<std::uint64_t>(number); }
  static void* to_pointer(std::uint64_t word) { return reinterpret_cast<void*>(word); }
  static long to_word(void* pointer) { return reinterpret_cast<long>(pointer); }

  static std::shared_ptr<Command> map_command() {
    void* page = mmap(nullptr, kPageSize, kReadWrite, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    return {static_cast<Command*>(page), [](Command* command) { munmap(command, kPageSize); }};
  }

  template <typename... Args>
  long run(long (*action)(const Words&), Args... args) {
    *command_ = {action, {to_argument(args)...}, 0};
    process_.run_to_next_stop();
    return command_->result;
  }

  std::shared_ptr<Command> command_ = map_command();
  StoppedChild process_{[this] {
    for (;;) {
      raise(SIGSTOP);
      command_->result = command_->action(command_->words);
    }
  }};
  long copy_ = 0;
};

}  // namespace drec::test
