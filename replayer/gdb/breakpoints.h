// gdb's breakpoints and watchpoints, as it has set them on the timeline.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "replayer/gdb/requests.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

class Breakpoints {
 public:
  explicit Breakpoints(Timeline& timeline) : timeline_(timeline) {}

  void change(const request::ChangeBreakpoint& request);
  void change(const request::ChangeWatchpoint& request);
  void remove_all();

  // To step a thread past a breakpoint, gdb takes that out and believes the other threads stopped.
  // In a replay they may have to run first, and must not miss it. This stands in meanwhile.
  void set_stand_in(std::optional<GuestAddress> address);

  bool has(GuestAddress address) const { return breakpoints_.contains(address); }
  bool is_only_hardware(GuestAddress address) const;

 private:
  enum class Owner { kSoftware, kHardware, kStandIn };
  using Conditions = std::vector<std::string>;  // Any one is enough, and so is having none.

  void set(GuestAddress address, Owner owner, std::optional<Conditions> conditions);

  Timeline& timeline_;
  std::map<GuestAddress, std::map<Owner, Conditions>> breakpoints_;
  std::vector<Watchpoint> watchpoints_;
  std::optional<GuestAddress> stand_in_;
};

}  // namespace drec::gdb
