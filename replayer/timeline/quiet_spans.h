// Stretches that have been run with some breakpoints and watchpoints set, and met none of them, no
// signal and no output. With those or fewer set, they need not be run again.
#pragma once

#include <vector>

#include "replayer/timeline/playhead.h"

namespace drec {

class QuietSpans {
 public:
  // For a move that had no hit and no output, and stayed in its program.
  void add(const Moment& from, const Moment& to, const Leash& leash);

  // How far from `here` nothing would stop `leash`. At the result itself something may.
  Moment last_after(Moment here, const Leash& leash) const;
  Moment first_before(Moment here, const Leash& leash) const;

  static bool may_stop_at(const Moment& moment, const Leash& leash);

 private:
  struct Span {
    bool covers(const Leash& leash) const;

    Moment from, to;
    std::vector<GuestAddress> breakpoints;
    Filters filters;
    std::vector<Watchpoint> watchpoints;
  };

  std::vector<Span> spans_;
};

}  // namespace drec
