#include "tracer/record/positions/position_taker.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/error.h"
#include "base/x86_64/register_numbers.h"
#include "hashcheck/existing_pages.h"
#include "tracer/control/code/x86_64/live_code.h"
#include "tracer/control/write_tracking.h"
#include "tracer/control/x86_64/xsave.h"
#include "tracer/record/address_space.h"
#include "tracer/record/positions/spread.h"

namespace drec {
namespace {

using item::Position;

constexpr int kRunTimePerPositionTime = 6;
// Time that was not used may be made up for, so that one slow position loses no signal.
constexpr std::chrono::milliseconds kMostCredit{50};

// The longer a replay will have to search, the more a good witness is worth.
constexpr std::chrono::microseconds kRunTimePerSampledPage{100};
constexpr std::size_t kMostSampledPages = 4096;

constexpr std::size_t kInstructionsSearchedForStores = 32;
constexpr std::size_t kMostStoreWitnesses = 16;
constexpr std::size_t kMostSampledWitnesses = 32;
static_assert(kMostStoreWitnesses + kMostSampledWitnesses <= Position::kMaxWitnesses);

// After this long, an event is unlikely to come while the guest runs on for a sample.
constexpr std::chrono::milliseconds kLongLoop{2};
constexpr int kMostUsesOfSample = 15;

}  // namespace

bool PositionTaker::is_in_known_loop(GuestAddress ip) {
  // Only a new sample shows which instructions of generated code are being rewritten.
  const FileMapping* code = space_.mappings.find(ip);
  if (code == nullptr || code->shared || (code->protection & PROT_WRITE) != 0) return false;
  return previous_ && uses_of_sample_ < kMostUsesOfSample &&
         space_.stream.time_since_event() > kLongLoop &&
         4 * read_sampled_again() >= sampled_.size();
}

std::size_t PositionTaker::read_sampled_again() {
  std::size_t changed = 0;
  for (auto& [address, value] : sampled_) {
    const std::uint64_t now = space_.memory.read<std::uint64_t>(address).value_or(0);
    changed += std::exchange(value, now) != now ? 1 : 0;
  }
  return changed;
}

Result<MemorySample> PositionTaker::sample_memory(const Registers& registers) {
  std::vector<GuestAddress> pages = DREC_TRY(other_suspects(std::min<std::size_t>(
      space_.stream.time_since_event() / kRunTimePerSampledPage, kMostSampledPages)));
  for (const auto member : kGeneralRegisters) pages.emplace_back(registers.*member);
  pages.push_back(registers.sp() + kPageSize);
  pages.push_back(registers.ip());
  for (const Position::Witness& witness : sampled_) pages.push_back(witness.address);
  for (GuestAddress& page : pages) page = page.page_start();
  std::erase(pages, GuestAddress{});
  std::ranges::sort(pages);
  pages.erase(std::unique(pages.begin(), pages.end()), pages.end());
  return MemorySample{space_.memory, pages};
}

Result<std::vector<GuestAddress>> PositionTaker::other_suspects(std::size_t most) const {
  std::vector<GuestAddress> pages;
  if (previous_) {
    for (const Position::Page& page : previous_->changed_pages) pages.push_back(page.address);
  } else if (most > 0) {
    const AddressSpaceView view = space_.view();
    const std::vector<MapsEntry> maps = DREC_TRY(read_maps(view.task));
    for (const ExistingPages& mapping : DREC_TRY(find_existing_pages(view, maps, maps))) {
      for (const Range run : mapping.runs) {
        // A huge run would crowd the small ones out, which hold stacks and globals.
        const std::uint64_t size = std::min(run.size, most * kPageSize);
        for (std::uint64_t done = 0; done < size; done += kPageSize)
          pages.push_back(run.start + done);
      }
    }
  }
  return spread(std::move(pages), most);
}

Result<> PositionTaker::take(StoppedTask& task, const std::optional<MemorySample>& sample,
                             const CpuClock& effort) {
  Position position{.general = DREC_TRY(task.registers()),
                    .extended = DREC_TRY(read_extended_registers(task))};
  position.nanoseconds = space_.stream.time_since_event().count();
  position.code = space_.memory.read_some({position.general.ip(), Position::kMaxCode});
  if (!previous_) {
    if (auto tracker = DREC_TRY(start_write_tracking(task)))
      digest_.track_writes(*std::move(tracker));
  }
  const std::chrono::nanoseconds effort_so_far = effort.elapsed();
  DREC_TRY(space_.read_aside(task, update_cost_, [&](const AddressSpaceView& view) -> Result<> {
    const CpuClock cost;
    position.changed_pages = spread(DREC_TRY(digest_.update(view)), Position::kMaxChangedPages);
    update_cost_ = cost.elapsed();
    return {};
  }));
  position.low = digest_.low();
  position.high = digest_.high();
  if (sample) {
    sampled_ = sample->changed_words(space_.memory, kMostSampledWitnesses);
    uses_of_sample_ = 0;
  } else {
    read_sampled_again();
    ++uses_of_sample_;
  }
  position.witnesses = find_witnesses(position.general);
  // The memory of a dying task may read short, which would make a replay seem to diverge.
  if (task.was_killed()) return failure("the guest was killed during a digest");

  previous_ = position;
  space_.stream.append_position(std::move(position));
  last_charge_ = kRunTimePerPositionTime * (effort_so_far + *update_cost_);
  next_affordable_ = std::max(next_affordable_, Clock::now() - kMostCredit) + last_charge_;
  return {};
}

std::vector<Position::Witness> PositionTaker::find_witnesses(const Registers& registers) const {
  const Range window{registers.ip().page_start(), 2 * kPageSize};
  std::vector<Position::Witness> witnesses;
  for (const LiveInstruction& instruction :
       read_reachable_code(space_.memory, registers.ip(), window, kInstructionsSearchedForStores)) {
    const std::optional<GuestAddress> address = store_address(instruction, registers);
    if (!address || witnesses.size() == kMostStoreWitnesses) continue;
    const GuestAddress word = *address - address->value() % sizeof(std::uint64_t);
    if (std::ranges::count(witnesses, word, &Position::Witness::address) != 0) continue;
    if (const auto value = space_.memory.read<std::uint64_t>(word))
      witnesses.push_back({word, *value});
  }
  std::ranges::copy(sampled_, std::back_inserter(witnesses));
  // Only what the digest covers is sure to be the same in a replay.
  std::erase_if(witnesses, [&](const Position::Witness& witness) {
    return !digest_.hash_of(witness.address.page_start());
  });
  return witnesses;
}

}  // namespace drec
