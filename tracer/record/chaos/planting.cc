#include "tracer/record/chaos/planting.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "tracer/record/chaos/code_files.h"

namespace drec {
namespace {

constexpr auto kLockFunctions = std::to_array<std::string_view>({"pthread_mutex_lock",
                                                                 "pthread_mutex_trylock",
                                                                 "pthread_mutex_timedlock",
                                                                 "pthread_mutex_clocklock",
                                                                 "pthread_mutex_unlock",
                                                                 "pthread_mutex_destroy",
                                                                 "pthread_rwlock_rdlock",
                                                                 "pthread_rwlock_wrlock",
                                                                 "pthread_rwlock_tryrdlock",
                                                                 "pthread_rwlock_trywrlock",
                                                                 "pthread_rwlock_unlock",
                                                                 "pthread_spin_lock",
                                                                 "pthread_spin_unlock",
                                                                 "pthread_cond_wait",
                                                                 "pthread_cond_timedwait",
                                                                 "pthread_cond_clockwait",
                                                                 "pthread_cond_signal",
                                                                 "pthread_cond_broadcast",
                                                                 "pthread_barrier_wait",
                                                                 "pthread_join",
                                                                 "sem_wait",
                                                                 "sem_trywait",
                                                                 "sem_timedwait",
                                                                 "sem_clockwait",
                                                                 "sem_post",
                                                                 "mtx_lock",
                                                                 "mtx_unlock",
                                                                 "cnd_wait",
                                                                 "cnd_signal",
                                                                 "cnd_broadcast"});

// Each bounds what one run spends.
constexpr std::size_t kMostSites = 4000;
constexpr std::size_t kSitesInFunction = 48;
constexpr std::size_t kProbedStretches = 4;
constexpr std::size_t kProbesInStretch = 150;
constexpr std::size_t kProbesOfLiveFunctions = 300;

// One mapping of an ELF file's code.
class Bed {
 public:
  static std::optional<Bed> at(StoppedGuest& guest, const FileMapping* mapping) {
    if (mapping == nullptr || mapping->shared ||
        (mapping->protection & (PROT_EXEC | PROT_WRITE)) != PROT_EXEC) {
      return std::nullopt;
    }
    MappedFile& file = guest.recorder.files.at(mapping->file);
    if (!file.code || author_of(file) == Author::kLoader) return std::nullopt;
    return Bed{guest, *mapping, file};
  }

  Result<> plant_all() {
    const ChaosScript& script = chaos_.temper.script;
    if (script.watches(Family::kLocks) || chaos_.run.script) DREC_TRY(plant_lock_functions());
    if (!chaos_.run.script) return is_searched() ? plant_probes() : Result<>{};
    for (const Pause& pause : chaos_.run.script->pauses) {
      const PauseSite& site = pause.at.site;
      if (site.kind != PauseSite::Kind::kInstruction || site.file != name_of(file_)) continue;
      DREC_TRY(plant_function(site.offset));
    }
    return {};
  }

  Result<> plant_live_function(GuestAddress within) {
    if (chaos_.run.script || !is_searched()) return {};
    return plant_function(mapping_.offset_of(within));
  }

 private:
  Bed(StoppedGuest& guest, const FileMapping& mapping, MappedFile& file)
      : space_(guest.space), chaos_(*guest.recorder.chaos), mapping_(mapping), file_(file) {}

  bool is_searched() const {
    const Author author = author_of(file_);
    return author == Author::kOwn ||
           (author == Author::kInstalled && chaos_.temper.reaches_installed_code);
  }

  Result<> plant_lock_functions() {
    const auto find = [&] { return file_.code->find_functions(kLockFunctions); };
    for (const NamedFunction& found : chaos_.experience.lock_functions(version_of(file_), find)) {
      DREC_TRY(plant({.site = {PauseSite::Kind::kFunction, name_of(file_), found.offset},
                      .function = kLockFunctions.at(found.name)}));
    }
    return {};
  }

  Result<> plant_probes() {
    Dice dice = dice_for(0);
    std::vector<std::uint64_t> starts =
        file_.code->functions_from(mapping_.offset, kProbedStretches * kProbesInStretch);
    if (starts.size() == kProbedStretches * kProbesInStretch) {
      starts =
          chaos_.experience.sample_live_functions(version_of(file_), kProbesOfLiveFunctions, dice);
      for (std::size_t stretch = 0; stretch < kProbedStretches; ++stretch) {
        // A linker puts the program's own objects at one end, and its libraries at the other.
        const std::uint64_t size = mapping_.range.size;
        const std::uint64_t distance = dice.below(size) >> (stretch < 2 ? dice.below(10) : 0);
        const std::uint64_t from = mapping_.offset + (stretch == 0 ? distance : size - distance);
        std::ranges::copy(file_.code->functions_from(from, kProbesInStretch),
                          std::back_inserter(starts));
      }
    }
    const double share = chaos_.experience.share_of_code();
    for (const std::uint64_t start : starts) {
      if (dice.chance(share)) DREC_TRY(plant({.site = {.offset = start}, .is_probe = true}));
    }
    return {};
  }

  // A script's function gets all of them, which show what came just before the pause.
  Result<> plant_function(std::uint64_t within) {
    const std::vector<RaceSite> sites = file_.code->race_sites_around(within);
    Dice dice = dice_for(within);
    const ChaosScript& script = chaos_.temper.script;
    for (const RaceSite& site : sites) {
      const bool is_wanted =
          site.kind == RaceSite::Kind::kAtomic
              ? script.watches(Family::kLocks)
              : script.watches(Family::kCode) && dice.below(sites.size()) < kSitesInFunction;
      if (!is_wanted && !chaos_.run.script) continue;
      DREC_TRY(plant({.site = {PauseSite::Kind::kInstruction, name_of(file_), site.offset},
                      .instruction = site}));
    }
    return {};
  }

  Result<> plant(WatchedSite watched) {
    const GuestAddress address = mapping_.address_of(watched.site.offset);
    if (!mapping_.range.contains(address) || space_.breakpoints.at(address) != nullptr ||
        (chaos_.sites.size() >= kMostSites && !chaos_.run.script)) {
      return {};
    }
    const Bytes first = file_.code->read(watched.site.offset, 1);
    if (first.empty()) return {};
    watched.file_version = version_of(file_);
    chaos_.sites.push_back(watched);
    return space_.breakpoints.plant(address, first.front(),
                                    {Breakpoint::Use::kChaos, chaos_.sites.size() - 1});
  }

  Dice dice_for(std::uint64_t offset) const {
    return Dice{mix({chaos_.run.seed, name_of(file_), offset})};
  }

  AddressSpace& space_;
  Chaos& chaos_;
  FileMapping mapping_;
  MappedFile& file_;
};

bool has_handler_of_sent_signal(const RecordedTask& task) {
  const SignalSet faults = kTrapSignals | signal_bit(SIGABRT);
  for (int number = 1; number <= SignalActions::kLastSignal; ++number) {
    if ((signal_bit(number) & faults) == 0 &&
        task.signal_actions->effect_of(number) == SignalEffect::kRunsHandler) {
      return true;
    }
  }
  return false;
}

bool is_contested(const StoppedGuest& guest) {
  return guest.task.process->threads.size() > 1 || guest.space.domain->spaces.size() > 1 ||
         (guest.space.tasks.size() == 1 && has_handler_of_sent_signal(guest.task));
}

// These have passed their probes. A word that only looks like a return address does no harm.
Result<> plant_functions_on_stack(StoppedGuest& guest) {
  constexpr std::size_t kMostFunctions = 16;
  std::array<GuestAddress, 2048> words{};
  const Registers registers = DREC_TRY(guest.stopped.registers());
  words.front() = registers.ip();
  guest.space.memory.read_some(registers.sp(), mutable_bytes_of(words).subspan(sizeof words[0]));
  std::size_t found = 0;
  for (const GuestAddress word : words) {
    std::optional<Bed> bed = Bed::at(guest, guest.space.mappings.find(word));
    const std::size_t before = guest.recorder.chaos->sites.size();
    if (bed) DREC_TRY(bed->plant_live_function(word));
    if (guest.recorder.chaos->sites.size() > before && ++found == kMostFunctions) break;
  }
  return {};
}

}  // namespace

Result<> plant_if_contested(StoppedGuest& guest) {
  const Chaos& chaos = *guest.recorder.chaos;
  const ChaosScript& script = chaos.temper.script;
  if (guest.task.chaos->has_breakpoints || !chaos.has_company || chaos.is_calm ||
      !(script.watches(Family::kLocks) || script.watches(Family::kCode)) || !is_contested(guest)) {
    return {};
  }
  for (RecordedTask* task : guest.space.tasks) task->chaos->has_breakpoints = true;
  for (const FileMapping& mapping : guest.space.mappings.all()) {
    DREC_TRY(plant_in_new_code(guest, mapping));
  }
  return plant_functions_on_stack(guest);
}

Result<> plant_in_new_code(StoppedGuest& guest, const FileMapping& mapping) {
  if (!guest.task.chaos->has_breakpoints) return {};
  std::optional<Bed> bed = Bed::at(guest, &mapping);
  return bed ? bed->plant_all() : Result<>{};
}

Result<> plant_in_function(StoppedGuest& guest, GuestAddress start) {
  std::optional<Bed> bed = Bed::at(guest, guest.space.mappings.find(start));
  return bed ? bed->plant_live_function(start) : Result<>{};
}

}  // namespace drec
