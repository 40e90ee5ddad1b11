// What a steady recording keeps: for itself, for each process and for each task.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <utility>

#include "base/ids.h"
#include "preload/descriptor_classes.h"
#include "tracer/record/steady/noise.h"
#include "tracer/record/steady/random_stream.h"
#include "tracer/record/steady/virtual_clock.h"

namespace drec {

struct SteadyRecording {
  NoiseReport noise;

  // See short_transfers.h.
  std::set<LiveTid> completing;
  std::set<FileIdentity> silent_files;
  std::set<FileIdentity> full_files;
  std::set<FileIdentity> reset_sockets;  // The guest has yet to be told.
};

// One instant, on the process's clock and on the real CLOCK_MONOTONIC.
struct Instant {
  Duration elapsed;
  Duration real;
};

struct ArmedTimer {
  Instant due;
  Duration interval;
};

// The number of the call that sets such timers, and the timer's id or descriptor.
using TimerKey = std::pair<std::uint32_t, int>;

struct SteadyProcess {
  VirtualClock clock;
  bool has_followed_real_time = false;
  Duration uncounted_waiting{};  // See timed_waits.h.

  std::map<TimerKey, ArmedTimer> timers;
  std::map<int, clockid_t> timer_clocks;  // Of those from timer_create.

  std::map<LiveTid, std::shared_ptr<const SteadyProcess>> children;  // Until they are reaped.
  Duration cpu_time_of_children{};                                   // Of those that were.
};

struct TimedWait {
  Instant start;
  Duration length;
  std::optional<std::timespec> unused_time_left{};  // What a sleep's place for that held before.
};

struct SteadyTask {
  std::shared_ptr<SteadyProcess> process = std::make_shared<SteadyProcess>();
  RandomStream random{};

  // From the plan of a call until its result.
  std::optional<TimedWait> wait{};
  std::optional<ArmedTimer> arming{};
};

}  // namespace drec
