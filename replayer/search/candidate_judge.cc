#include "replayer/search/candidate_judge.h"

#include <algorithm>

#include "base/error.h"
#include "replayer/search/x86_64/register_clues.h"
#include "tracer/control/x86_64/call_state.h"
#include "tracer/control/x86_64/xsave.h"

namespace drec {
namespace {

using Page = item::Position::Page;

bool lists(const std::vector<Page>& pages, GuestAddress address) {
  return std::ranges::binary_search(pages, address, {}, &Page::address);
}

// The digest leaves such a page out, but a probe hashes it like any other.
std::uint32_t hash_of_zeros(GuestAddress page) {
  static constexpr std::array<std::uint8_t, kPageSize> kZeros{};
  return static_cast<std::uint32_t>(
      XXH3_128bits_withSeed(kZeros.data(), kPageSize, page.value()).low64);
}

std::string name_pages(const std::vector<Page>& pages) {
  constexpr std::size_t kMostNamed = 4;
  if (pages.empty()) return "its memory";
  std::string names = pages.size() == 1 ? "the page at " : "the pages at ";
  for (std::size_t index = 0; index < std::min(pages.size(), kMostNamed); ++index) {
    names += fmt::format("{}{:#x}", index == 0 ? "" : ", ", pages[index].address.value());
  }
  if (pages.size() > kMostNamed) names += fmt::format(" and {} more", pages.size() - kMostNamed);
  return names;
}

}  // namespace

Result<CandidateJudge::Ruling> CandidateJudge::judge() {
  const auto reject = [&](std::uint64_t distance, RegisterDifference difference) {
    if (difference.clue) probe_.add_clue(*difference.clue);
    note(distance, std::move(difference.where));
    return Ruling::kNotYet;
  };
  StoppedTask& task = space_.host.task();
  const Registers registers = DREC_TRY(task.registers());
  if (auto difference = first_difference(registers, position_.general)) {
    return reject(kInGeneral, *std::move(difference));
  }
  DREC_TRY(probe_.lift());
  if (differs_in_witness()) return Ruling::kNotYet;
  if (auto difference =
          first_difference(DREC_TRY(read_extended_registers(task)), position_.extended)) {
    return reject(kInVectors, *std::move(difference));
  }
  return judge_memory(registers);
}

bool CandidateJudge::differs_in_witness() {
  bool differs = false;
  for (const auto& [address, value] : position_.witnesses) {
    const auto now = space_.host.memory().read<std::uint64_t>(address);
    if (now == value) continue;
    differs = true;
    note(kInWitness, fmt::format("the word at {:#x}", address.value()));
    if (!now) continue;
    const int half = static_cast<std::uint32_t>(*now ^ value) != 0 ? 0 : 1;
    const auto wanted = static_cast<std::uint32_t>(value >> 32 * half);
    if (probe_.add_clue(
            {.kind = Clue::Kind::kWord, .address = address + 4 * half, .value = wanted}))
      break;
  }
  return differs;
}

Result<CandidateJudge::Ruling> CandidateJudge::judge_memory(const Registers& registers) {
  const std::vector<Page> changed = DREC_TRY(space_.update_digest());
  const RunningDigest& digest = space_.digest;
  if (digest.low() == position_.low && digest.high() == position_.high) return Ruling::kFound;
  const State now{registers.rflags, digest.low(), digest.high()};
  const std::optional<State> previous = std::exchange(previous_, now);
  if (previous == now) return Ruling::kNever;

  std::vector<Page> differing;
  std::ranges::copy_if(
      position_.changed_pages, std::back_inserter(differing),
      [&](const Page& page) { return digest.hash_of(page.address).value_or(0) != page.hash; });
  if (!previous) {
    // The next candidate will show which pages the loop changes, and whether it changes any.
    std::vector<Page> named = differing;
    std::ranges::copy_if(changed, std::back_inserter(named), [&](const Page& page) {
      return position_.changed_pages.size() < item::Position::kMaxChangedPages &&
             !lists(position_.changed_pages, page.address);
    });
    note(named.size(), name_pages(named));
    return Ruling::kNotYet;
  }
  if (!differing.empty()) note(differing.size(), name_pages(differing));

  // A page that is changing is the best clue. Any other rules out half of the way on average.
  std::ranges::shuffle(differing, random_);
  std::stable_partition(differing.begin(), differing.end(),
                        [&](const Page& page) { return lists(changed, page.address); });
  for (const auto& [address, hash] : differing) {
    const std::uint32_t wanted = hash != 0 ? hash : hash_of_zeros(address);
    if (probe_.add_clue({.kind = Clue::Kind::kPage, .address = address, .value = wanted})) break;
  }
  return Ruling::kNotYet;
}

void CandidateJudge::note(std::uint64_t distance, std::string where) {
  if (distance > distance_) return;
  distance_ = distance;
  closest_ = std::move(where);
}

Mismatch CandidateJudge::mismatch(std::uint64_t event, std::string_view instead) const {
  const std::string closest =
      closest_.empty() ? "it never came there" : "its closest pass there differed in " + closest_;
  return {event, distance_ < kInVectors ? "memory" : "position",
          fmt::format("a position at {:#x}", position_.general.ip().value()),
          fmt::format("{}; {}", instead, closest)};
}

void arrive_at(ReplayedSpace& space, const item::Position& position) {
  space.host.task().set_registers(about_to_run(position.general));
  space.state.chain = EventHash::extend_by_position(space.state.chain, position.low);
}

}  // namespace drec
