// How a workflow directs the chaos of one run, and learns what came of it. See docs/chaos.md.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tracer/record/chaos/experience.h"
#include "tracer/record/chaos/script.h"

namespace drec {

// Something that a task does, for people.
struct Action {
  std::string name;        // "a store", "pthread_mutex_lock", "write".
  GuestAddress address{};  // Of the instruction, or within the call, in the program's own code.
};

struct TakenPause {
  enum class End { kLimit, kIdle, kSignal };

  Pause pause;
  std::optional<Action> previous;  // The last that drec saw.
  Action action;                   // At the point.
  Duration length{};
  End end = End::kLimit;
  int signal = 0;  // One with a handler, that came meanwhile.
};

struct ChaosRun {
  // Either of these decides.
  std::uint64_t seed = 0;
  std::optional<ChaosScript> script{};

  Duration overtime{};  // For a run that is busy when its time is up.
  Experience* experience = nullptr;
  // Once for each of `taken`, in that order.
  std::function<void(const TaskSight&)> on_pause{};

  // What the recorder fills in.
  ChaosScript followed{};
  std::vector<TakenPause> taken{};
  bool had_rivals = false;  // Otherwise the order has made no difference.
  Duration held{};          // The time that did not count towards the limit.
};

}  // namespace drec
