#include "replayer/blocks/site_trace.h"

#include <sys/mman.h>

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/process_maps.h"
#include "replayer/arrival.h"

namespace drec {
namespace {

constexpr GuestAddress kState{DREC_SHARED_STATE + offsetof(SharedState, scratch) + 1024};
constexpr GuestAddress kNextPass = kState + offsetof(TraceState, next_pass);

bool ends_step(const Stop& stop) {
  const auto* signal = std::get_if<SignalArrived>(&stop);
  return signal != nullptr && signal->info.si_signo == SIGTRAP && signal->info.si_code != SI_KERNEL;
}

// Right above any mapping, or right below that of a file: no stack grows there.
std::optional<GuestAddress> find_room_near(GuestAddress address, std::uint64_t size,
                                           std::span<const MapsEntry> maps) {
  constexpr GuestAddress kLowest{1 << 16};
  const auto distance_to = [&](GuestAddress other) {
    return std::max(other, address) - std::min(other, address);
  };
  std::optional<GuestAddress> nearest;
  const auto consider = [&](GuestAddress start) {
    if (kRuntimeArea.overlaps({start, size})) return;
    if (!nearest || distance_to(start) < distance_to(*nearest)) nearest = start;
  };
  GuestAddress free_from = kLowest;
  for (const MapsEntry& entry : maps) {
    const GuestAddress free_to = entry.range.start;
    if (free_to >= free_from + size) {
      consider(free_from);
      if (entry.inode != 0) consider(free_to - size);
    }
    free_from = std::max(free_from, entry.range.end());
  }
  return nearest;
}

}  // namespace

Result<SiteTrace> SiteTrace::start(ReplayedSpace& space, const InstrumentedCode& code,
                                   GuestAddress slots) {
  SiteTrace trace{space, slots};
  for (const CodeModule& module : code.modules) DREC_TRY(trace.add_stubs(module));

  constexpr std::uint64_t kBufferSize = kMostPasses * sizeof(SitePass);
  static_assert(kBufferSize % kPageSize == 0);
  const Range buffer = DREC_TRY(trace.map_near(slots, kBufferSize + kPageSize, PROT_NONE));
  DREC_TRY(space.host.protect({{buffer.start, kBufferSize}, PROT_READ | PROT_WRITE}));
  trace.buffer_end_ = buffer.start + kBufferSize;
  DREC_TRY(space.host.memory().write(kState, bytes_of(TraceState{0, buffer.start, slots})));
  return trace;
}

Result<Range> SiteTrace::map_near(GuestAddress address, std::uint64_t size, int protection) {
  size = (size + kPageSize - 1) / kPageSize * kPageSize;
  const std::vector<MapsEntry> maps = DREC_TRY(read_maps(space_->host.tid()));
  const std::optional<GuestAddress> start = find_room_near(address, size, maps);
  if (!start) return failure("cannot trace the guest's blocks: its address space is full");
  DREC_TRY(space_->host.map({{*start, size}, protection}));
  return Range{*start, size};
}

Result<> SiteTrace::add_stubs(const CodeModule& module) {
  const Range range = module.range();
  const Range place =
      DREC_TRY(map_near(range.start, stub_bytes_for(module), PROT_READ | PROT_EXEC));
  Bytes text = space_->host.memory().read_some(range);
  originals_.push_back({range.start, text});
  const auto first_site = static_cast<std::uint32_t>(names_.size());
  const std::optional<Bytes> stubs = text.size() == range.size
                                         ? make_stubs(module, first_site, place.start, kState, text)
                                         : std::nullopt;
  if (!stubs) {
    return failure("cannot trace the guest's blocks: the code at {:#x} is not as drec cc left it",
                   range.start.value());
  }
  stubs_.push_back(place);
  for (const CodePart& part : module.parts) {
    for (std::uint32_t index = 0; index < part.sites.size(); ++index) {
      names_.push_back(part.name_of(index));
    }
  }
  DREC_TRY(space_->host.write(place.start, *stubs));
  return space_->host.write(range.start, text);
}

Result<> SiteTrace::make_room(std::size_t passes) {
  first_pass_ = buffer_end_ - passes * sizeof(SitePass);
  if (std::exchange(is_full_, false)) {
    Registers registers = DREC_TRY(space_->host.task().registers());
    continue_buffer_at(first_pass_, registers);
    space_->host.task().set_registers(registers);
  }
  return space_->host.memory().write(kNextPass, bytes_of(first_pass_));
}

Result<SiteTrace::Halt> SiteTrace::run(std::size_t most, Until until) {
  HostProcess& host = space_->host;
  DREC_TRY(make_room(most));
  std::optional<Arrival> arrival;
  // It must not be left in the middle of noting a pass.
  do {
    const Stop stop = DREC_TRY(host.run_to_next_stop(until));
    if (until != Until::kEmulatedStep || !ends_step(stop))
      arrival = DREC_TRY(interpret_stop(host, stop));
    until = Until::kEmulatedStep;
  } while (!arrival && is_in_stub(DREC_TRY(host.task().registers()).ip()));

  const GuestAddress end = host.memory().read<GuestAddress>(kNextPass).value_or(first_pass_);
  passes_.resize(std::min((end - first_pass_) / sizeof(SitePass), most));
  host.memory().read_some(first_pass_, {reinterpret_cast<std::uint8_t*>(passes_.data()),
                                        passes_.size() * sizeof(SitePass)});
  if (!arrival) return Halt::kPaused;
  const auto* fault = std::get_if<AtFault>(&*arrival);
  is_full_ = fault != nullptr && fault_address(fault->info) == buffer_end_;
  return is_full_ ? Halt::kFull : Halt::kAtEvent;
}

std::uint64_t SiteTrace::slot_sum() const {
  const auto add = [](std::uint64_t sum, HashSlot slot) {
    return sum + slot.current + slot.before_reset;
  };
  const HashSlots slots = space_->host.memory().read<HashSlots>(slots_).value_or(HashSlots{});
  return std::accumulate(slots.begin(), slots.end(), std::uint64_t{0}, add);
}

bool SiteTrace::is_in_stub(GuestAddress address) const {
  return std::ranges::any_of(stubs_, [&](const Range& stub) { return stub.contains(address); });
}

Result<> SiteTrace::stop() {
  for (const item::WriteMemory& original : originals_) {
    DREC_TRY(space_->host.write(original.address, original.bytes));
  }
  return make_room(1);
}

}  // namespace drec
