// A guest traps rdtsc, and perhaps cpuid. Whenever a core switches between it and a thread that
// does not, the kernel writes control registers, and in a virtual machine that can make a stop five
// times as dear. So a supervisor takes on the same traps while stops are frequent.
#pragma once

namespace drec {

// While one lives, its thread may have those traps. If the thread meets one, a handler of SIGSEGV
// lifts them. Where the program handles or ignores that signal itself, all this does nothing.
class OwnTraps {
 public:
  OwnTraps();
  OwnTraps(const OwnTraps&) = delete;
  OwnTraps& operator=(const OwnTraps&) = delete;
  ~OwnTraps();

  // These two are for the calling thread, which need not have an OwnTraps.
  static void note_stop(bool guest_traps_cpuid);
  // Due before starting a thread, which would inherit the traps, and perhaps block the signal.
  static void lift();
};

}  // namespace drec
