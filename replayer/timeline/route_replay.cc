#include "replayer/timeline/route_replay.h"

#include <algorithm>
#include <cstdlib>

#include "base/error.h"
#include "base/process_maps.h"
#include "replayer/replay_calls.h"
#include "replayer/search/position_search.h"

namespace drec {
namespace {

constexpr std::chrono::milliseconds kTick{100};

struct MemoryUse {
  std::uint64_t unshared = 0;
  std::uint64_t all = 0;
};

MemoryUse memory_use_of(LiveTid host) {
  const Result<std::string> text = read_whole_file(proc_path(host, "smaps_rollup"));
  const auto field = [&](std::string_view name) -> std::uint64_t {
    const std::size_t at = text ? text->find(name) : std::string::npos;
    return at == std::string::npos ? 0
                                   : std::strtoull(&(*text)[at + name.size()], nullptr, 10) << 10;
  };
  const std::uint64_t anonymous = field("\nAnonymous:");
  constexpr std::uint64_t kForKernel = 128 << 10;
  const std::uint64_t overhead = kForKernel + anonymous / (kPageSize / sizeof(std::uint64_t));
  return {overhead + std::min(anonymous, field("\nPrivate_Dirty:")), overhead + anonymous};
}

}  // namespace

Result<std::unique_ptr<RouteReplay>> RouteReplay::start(LogReader& log, const Route& route) {
  std::unique_ptr<RouteReplay> replay{new RouteReplay{log, route}};
  replay->ticker_ = DREC_TRY(Ticker::start(Ticker::Clock::now() + kTick, [&self = *replay] {
    self.tick();
    return Ticker::Clock::now() + kTick;
  }));
  return replay;
}

RouteReplay::~RouteReplay() { ticker_.reset(); }

Result<std::shared_ptr<const Item>> RouteReplay::peek() {
  if (place_.stretch == route_.stretches.size() || place_.step == lost_file_at_) {
    return std::shared_ptr<const Item>{};
  }
  return items_.at(stream(), place_.strands[stream()].place);
}

Result<ReplayedSpace*> RouteReplay::space_of(StreamId stream) {
  DREC_TRY(issue_map_changes());
  return use(stream);
}

Result<ReplayedSpace*> RouteReplay::use(StreamId stream) {
  const auto strand = place_.strands.find(stream);
  if (strand == place_.strands.end()) return nullptr;
  const std::shared_ptr<FrozenSpace> frozen = std::exchange(strand->second.frozen, nullptr);
  if (!spaces_.contains(stream)) {
    if (!frozen) return nullptr;
    add_space(stream, DREC_TRY(frozen->host.fork()), frozen->state);
  }
  ReplayedSpace* space = spaces_.at(stream).get();
  if (std::exchange(seated_, space) != space) {
    seat_.set_host(space->host.tid(), space->state.pinned_core);
  }
  return space;
}

ReplayedSpace& RouteReplay::add_space(StreamId stream, HostProcess host, SpaceState state) {
  auto& space = spaces_[stream];
  space = std::make_unique<ReplayedSpace>(std::move(host), std::move(state), seat_, files_);
  seated_ = space.get();
  return *space;
}

Result<> RouteReplay::issue_map_changes() {
  ReplayedSpace* space = std::exchange(with_map_changes_, nullptr);
  return space == nullptr ? Result<>{} : map_changes_.issue(*space);
}

Result<bool> RouteReplay::open(const item::OpenFile& file) {
  if (!DREC_TRY(files_.open(file))) return false;
  if (route_.written_files.contains(file.file) && !as_opened_.contains(file.file)) {
    const Descriptor& descriptor = files_.find(file.file)->descriptor;
    as_last_frozen_[file.file] = as_opened_[file.file] =
        std::make_shared<FileSnapshot>(DREC_TRY(FileSnapshot::take(descriptor, nullptr)));
  }
  return true;
}

Result<Comparison> RouteReplay::replay(const Item& item,
                                       const std::function<void(Channel, ByteView)>& on_output) {
  if (const auto* file = std::get_if<item::OpenFile>(&item); file && !DREC_TRY(open(*file))) {
    lost_file_at_ = place_.step;
    return Comparison{};
  }
  if (const auto* resize = std::get_if<item::ResizeFile>(&item)) {
    DREC_TRY(note_size(resize->file, resize->size));
  }
  if (const auto* output = std::get_if<item::Output>(&item); output && on_output) {
    on_output(output->channel, output->bytes);
  }
  // A file stays open for the checkpoints. The route's order is all that an After asks for.
  if (!is_any_of<item::OpenFile, item::CloseFile, item::Output, item::After>(item) &&
      !DREC_TRY(change_file(files_, item))) {
    if (ReplayedSpace* space = DREC_TRY(use(stream()))) {
      // The time that a debugger has made the host spend says nothing of a divergence.
      if (runs_to_trap(item) || is_any_of<item::Calls>(item))
        space->budget.restart(space->host.tid());
      set_running(space);
      Result<Comparison> result = replay_in_space(*space, item, on_output);
      set_running(nullptr);
      if (!result || *result) return result;
    } else if (const auto* program = std::get_if<item::StartProgram>(&item)) {
      DREC_TRY(start_program(add_space(stream(), DREC_TRY(HostProcess::start()), {}), *program));
    } else if (!is_any_of<item::CpuTime, item::Exit>(item)) {
      return make_error(ErrorKind::kBadLog, "the log has items for a program that is not running");
    }
  }
  DREC_TRY(pass(item));
  return Comparison{};
}

Result<Comparison> RouteReplay::replay_in_space(
    ReplayedSpace& space, const Item& item,
    const std::function<void(Channel, ByteView)>& on_output) {
  Patches& patches = place_.strands[stream()].patches;
  space.state.mappings.follow(item);
  if (DREC_TRY(map_changes_.take(space, files_, item))) {
    with_map_changes_ = &space;
    patches.follow(item, space.host.memory());
    return Comparison{};
  }
  DREC_TRY(issue_map_changes());
  patches.follow(item, space.host.memory());
  DREC_TRY(check_turn(space.state.tasks, item));
  space.budget.allow(space.state.cpu_time.nanoseconds, space.state.events + count_events(item));

  const std::uint64_t event = space.state.events + 1;
  if (const auto* calls = std::get_if<item::Calls>(&item)) {
    return replay_calls(space, *calls, event, {.on_output = on_output});
  }
  if (const auto* position = std::get_if<item::Position>(&item)) {
    return DREC_TRY(run_to_position(space, *position, event, Checkpoints::kAlways)).mismatch;
  }
  const auto* fork = std::get_if<item::Fork>(&item);
  if (fork == nullptr) return replay_item(space, item);
  if (route_.streams.contains(fork->copy) && !place_.strands.contains(fork->copy)) {
    place_.strands[fork->copy].patches = patches;
    add_space(fork->copy, DREC_TRY(space.host.fork()), space.state.inherited_by_fork());
  }
  return Comparison{};
}

Result<> RouteReplay::pass(const Item& item) {
  const Route::Stretch& stretch = route_.stretches[place_.stretch];
  if (const auto space = spaces_.find(stretch.stream); space != spaces_.end()) {
    space->second->state.events += count_events(item);
  }
  ++place_.strands[stretch.stream].place.in_chunk;
  ++place_.step;
  if (++place_.in_stretch < stretch.items) return {};
  DREC_TRY(issue_map_changes());
  ++place_.stretch;
  place_.in_stretch = 0;
  if (stretch.is_last) {
    place_.strands.erase(stretch.stream);
    spaces_.erase(stretch.stream);
    seated_ = nullptr;
  }
  return {};
}

void RouteReplay::set_running(ReplayedSpace* space) {
  const std::lock_guard lock{mutex_};
  running_ = space;
}

void RouteReplay::tick() {
  cores_.tick();
  const std::lock_guard lock{mutex_};
  if (running_ == nullptr) return;
  running_->tick();
  if (abandon_flag_ == nullptr || !*abandon_flag_) return;
  running_->kill_host();
  is_abandoned_ = true;
}

void RouteReplay::abandon_once(const std::atomic<bool>& flag) {
  const std::lock_guard lock{mutex_};
  abandon_flag_ = &flag;
}

bool RouteReplay::was_abandoned() {
  const std::lock_guard lock{mutex_};
  abandon_flag_ = nullptr;
  return std::exchange(is_abandoned_, false);
}

Result<RouteReplay::Frozen> RouteReplay::freeze() {
  DREC_TRY(issue_map_changes());
  Frozen frozen;
  for (auto& [stream, strand] : place_.strands) {
    if (const auto live = spaces_.find(stream); live != spaces_.end() && !strand.frozen) {
      ReplayedSpace& space = *live->second;
      const MemoryUse use = memory_use_of(space.host.tid());
      frozen.own_bytes += use.unshared;
      frozen.all_bytes += use.all;
      strand.frozen =
          std::make_shared<FrozenSpace>(FrozenSpace{DREC_TRY(space.host.fork()), space.state});
    }
    if (!strand.frozen || as_opened_.empty()) continue;
    for (const FileMapping& mapping : strand.frozen->state.mappings.all()) {
      if (mapping.shared || !as_opened_.contains(mapping.file)) continue;
      std::uint64_t& end = frozen.privately_mapped_[mapping.file];
      end = std::max(end, mapping.offset + mapping.range.size);
    }
  }
  for (auto& [id, snapshot] : as_last_frozen_) {
    snapshot = std::make_shared<FileSnapshot>(
        DREC_TRY(FileSnapshot::take(files_.find(id)->descriptor, snapshot.get())));
    frozen.own_bytes += snapshot->own_bytes();
    frozen.all_bytes += snapshot->size();
    if (const auto end = frozen.privately_mapped_.find(id); end != frozen.privately_mapped_.end()) {
      end->second = std::min(end->second, snapshot->size());
    }
  }
  frozen.place_ = place_;
  frozen.files_ = as_last_frozen_;
  frozen.cuts_before_ = cuts_.size();
  return frozen;
}

Result<> RouteReplay::thaw(const Frozen& frozen) {
  with_map_changes_ = nullptr;
  map_changes_ = {};
  spaces_.clear();
  seated_ = nullptr;
  place_ = frozen.place_;
  for (auto& [id, snapshot] : as_last_frozen_) {
    snapshot = (frozen.files_.contains(id) ? frozen.files_ : as_opened_).at(id);
    DREC_TRY(note_size(id, snapshot->size()));
    DREC_TRY(snapshot->restore(files_.find(id)->descriptor));
  }
  return {};
}

Result<> RouteReplay::note_size(FileId file, std::uint64_t size) {
  if (size < DREC_TRY(DREC_TRY(files_.descriptor_of(file))->size())) cuts_.emplace_back(file, size);
  return {};
}

bool RouteReplay::is_intact(const Frozen& frozen) const {
  return frozen.privately_mapped_.empty() ||
         std::ranges::none_of(std::span{cuts_}.subspan(frozen.cuts_before_), [&](const auto& cut) {
           const auto mapped = frozen.privately_mapped_.find(cut.first);
           return mapped != frozen.privately_mapped_.end() && cut.second < mapped->second;
         });
}

}  // namespace drec
