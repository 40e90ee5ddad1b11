// Runs a replayed task, and lists the sites that it passes. That spoils the host: restore a
// checkpoint afterwards.
#pragma once

#include <span>
#include <vector>

#include "replayer/blocks/instrumented_code.h"
#include "replayer/blocks/x86_64/site_stubs.h"
#include "replayer/replayed_space.h"

namespace drec {

class SiteTrace {
 public:
  static constexpr std::size_t kMostPasses = std::size_t{1} << 15;

  // `slots` is where the task has its HashSlots.
  static Result<SiteTrace> start(ReplayedSpace& space, const InstrumentedCode& code,
                                 GuestAddress slots);

  enum class Halt {
    kFull,  // The task is about to note one more pass.
    kAtEvent,
    kPaused,  // By a step, or by the ticker.
  };
  // Until it has noted `most` passes.
  Result<Halt> run(std::size_t most = kMostPasses, Until until = Until::kEmulatedSyscall);
  // Those of the last run.
  std::span<const SitePass> passes() const { return passes_; }

  // The same for a site in every run.
  std::uint64_t name_of(const SitePass& pass) const { return names_.at(pass.site); }
  std::uint64_t slot_sum() const;
  bool is_in_stub(GuestAddress address) const;

  // Takes the jumps out of the sites. A task that stands at one passes it.
  Result<> stop();

 private:
  SiteTrace(ReplayedSpace& space, GuestAddress slots) : space_(&space), slots_(slots) {}

  Result<Range> map_near(GuestAddress address, std::uint64_t size, int protection);
  Result<> add_stubs(const CodeModule& module);
  Result<> make_room(std::size_t passes);

  ReplayedSpace* space_;
  GuestAddress slots_;
  GuestAddress buffer_end_;
  GuestAddress first_pass_;
  bool is_full_ = false;
  std::vector<Range> stubs_;
  std::vector<item::WriteMemory> originals_;
  std::vector<std::uint64_t> names_;
  std::vector<SitePass> passes_;
};

}  // namespace drec
