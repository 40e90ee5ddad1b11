#include "base/x86_64/own_traps.h"

#include <cpuid.h>
#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>
#include <x86intrin.h>

#include <csignal>

#include "base/kernel_features.h"
#include "base/thread.h"
#include "tests/replay/guest_run.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

// doctest and the sanitizers handle SIGSEGV, which would turn the feature off.
class FaultAction {
 public:
  explicit FaultAction(void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    sigaction(SIGSEGV, &action, &before_);
    pthread_sigmask(SIG_SETMASK, nullptr, &mask_);
  }
  FaultAction(const FaultAction&) = delete;
  FaultAction& operator=(const FaultAction&) = delete;
  ~FaultAction() {
    sigaction(SIGSEGV, &before_, nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  struct sigaction before_ {};
  sigset_t mask_{};
};

bool counter_traps() {
  int mode = 0;
  prctl(PR_GET_TSC, &mode);
  return mode == PR_TSC_SIGSEGV;
}

bool traps_after_many_stops() {
  for (int stop = 0; stop < 100; ++stop) OwnTraps::note_stop(true);
  return counter_traps();
}

bool is_disabled() { return !may_use(KernelFeature::kOwnTraps); }

TEST_CASE("a supervisor survives its own traps, and passes them to no thread" *
          doctest::skip(is_disabled())) {
  const FaultAction by_default{SIG_DFL};
  const OwnTraps traps{true};
  const bool before_counter = traps_after_many_stops();
  const volatile std::uint64_t ticks = __rdtsc();
  const bool after_counter = counter_traps();

  traps_after_many_stops();
  const volatile unsigned leaves = __get_cpuid_max(0, nullptr);

  traps_after_many_stops();
  bool inherited = true;
  must(start_thread("test", [&] { inherited = counter_traps(); })).join();

  CHECK(before_counter);
  CHECK_FALSE(after_counter);
  CHECK((ticks != 0 && leaves != 0));
  CHECK_FALSE(inherited);
}

TEST_CASE("a supervisor takes on no traps unless it may") {
  const OwnTraps traps{false};
  CHECK_FALSE(traps_after_many_stops());
}

TEST_CASE("the program's own handler gets every SIGSEGV but those of the traps") {
  static volatile std::sig_atomic_t calls;
  const FaultAction handled{[](int) { calls = calls + 1; }};
  const OwnTraps traps{true};
  traps_after_many_stops();
  const volatile std::uint64_t ticks = __rdtsc();
  std::raise(SIGSEGV);
  CHECK((ticks != 0 && calls == 1));
}

TEST_CASE("a real SIGSEGV ends a process whose supervisor has traps") {
  for (const bool is_sent : {false, true}) {
    CAPTURE(is_sent);
    const pid_t child = fork();
    if (child == 0) {
      alarm(20);
      prctl(PR_SET_DUMPABLE, 0);
      const FaultAction by_default{SIG_DFL};
      const OwnTraps traps{true};
      traps_after_many_stops();
      if (is_sent) std::raise(SIGSEGV);
      if (!is_sent) asm volatile("hlt");  // It faults as the traps do.
      _exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK((WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV));
  }
}

TEST_CASE("a recording and a replay give SIGSEGV its default action back") {
  const FaultAction by_default{SIG_DFL};
  const Recorded recorded = record_guest("fork_tree", {.may_handle_sigsegv = true});
  CHECK(must(replay(recorded.log, {.may_handle_sigsegv = true})).verdict == Verdict::kFaithful);
  CHECK((std::signal(SIGSEGV, SIG_DFL) == SIG_DFL));
}

}  // namespace
}  // namespace drec::test
