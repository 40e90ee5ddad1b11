// A guest traps rdtsc, and perhaps cpuid. Whenever a core switches between it and a thread that
// does not, the kernel writes control registers, and in a virtual machine that can make a stop five
// times as dear. So a supervisor takes on the same traps while stops are frequent.
#pragma once

namespace drec {

// While one lives, its thread may have those traps. If the thread meets one, a handler of SIGSEGV
// lifts them. Any other SIGSEGV has the effect that the program has asked for.
class OwnTraps {
 public:
  // Lets the thread read the time-stamp counter, for less than it costs to lift both traps.
  struct CounterAccess {
    CounterAccess();
    CounterAccess(const CounterAccess&) = delete;
    CounterAccess& operator=(const CounterAccess&) = delete;
    ~CounterAccess();
  };

  explicit OwnTraps(bool is_allowed);
  OwnTraps(const OwnTraps&) = delete;
  OwnTraps& operator=(const OwnTraps&) = delete;
  ~OwnTraps();

  // These are for the calling thread, which need not have an OwnTraps.
  static bool are_set();
  static void note_stop(bool guest_traps_cpuid);
  // Many are about to follow, of a guest that traps the counter.
  static void expect_stops();
  // Due before a callback, and before starting a thread, which would inherit the traps.
  static void lift();
};

}  // namespace drec
