// A real process whose memory the tests digest.
#pragma once

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "base/descriptor.h"
#include "base/memory_reader.h"
#include "base/process_maps.h"
#include "tests/support/must.h"

namespace drec::test {

// A fork of the test that runs `prepare` and stops.
class StoppedChild : public MemoryReader {
 public:
  explicit StoppedChild(const std::function<void()>& prepare) : pid_(fork()) {
    REQUIRE(pid_ >= 0);
    if (pid_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      prepare();
      raise(SIGSTOP);
      _exit(0);
    }
    wait_for_stop();
    memory_ = must(Descriptor::open(proc_path(task(), "mem"), O_RDWR));
  }
  StoppedChild(const StoppedChild&) = delete;
  ~StoppedChild() override {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  LiveTid task() const { return LiveTid{pid_}; }
  std::uint64_t reads() const { return reads_; }
  std::uint64_t bytes_read() const { return bytes_read_; }

  // For a `prepare` that stops by itself.
  void run_to_next_stop() const {
    kill(pid_, SIGCONT);
    wait_for_stop();
  }

  std::size_t read_some(GuestAddress address, MutableByteView out) const override {
    ++reads_;
    const ssize_t count = pread(memory_.get(), out.data(), out.size(), address.value());
    if (count < 0) return 0;
    bytes_read_ += count;
    return count;
  }

  void write(GuestAddress address, std::uint8_t byte) const {
    must(memory_.write_at(address.value(), bytes_of(byte)));
  }

  // Leaves a zombie, so that the id stays ours.
  void die() const {
    kill(pid_, SIGKILL);
    siginfo_t info{};
    waitid(P_PID, pid_, &info, WEXITED | WNOWAIT);
  }

 private:
  void wait_for_stop() const {
    int status = 0;
    REQUIRE(waitpid(pid_, &status, WUNTRACED) == pid_);
    REQUIRE(WIFSTOPPED(status));
  }

  pid_t pid_;
  Descriptor memory_;
  mutable std::uint64_t reads_ = 0;
  mutable std::uint64_t bytes_read_ = 0;
};

}  // namespace drec::test
