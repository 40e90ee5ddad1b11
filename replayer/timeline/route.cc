#include "replayer/timeline/route.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/overloaded.h"
#include "logformat/describe_event.h"
#include "replayer/replay_items.h"

namespace drec {
namespace {

constexpr std::uint64_t kLeastStackRoom = std::uint64_t{1} << 30;
constexpr std::uint64_t kMostStackRoom = std::uint64_t{1} << 40;

// It follows the count of arguments, and two lists that each end with null.
Bytes auxiliary_vector_in(ByteView stack) {
  std::vector<std::uint64_t> words(stack.size() / sizeof(std::uint64_t));
  std::memcpy(words.data(), stack.data(), words.size() * sizeof(std::uint64_t));
  std::size_t first = 1;
  for (int lists = 2; lists > 0 && first < words.size(); ++first)
    lists -= words[first] == 0 ? 1 : 0;
  for (std::size_t last = first; last + 1 < words.size(); last += 2) {
    if (words[last] != AT_NULL) continue;
    return {&stack[first * sizeof words[0]], stack.data() + (last + 2) * sizeof words[0]};
  }
  return {};
}

// What one stream holds at any time, and which others it depends on.
struct StreamSurvey {
  void follow(const Item& item, std::uint64_t first_event);
  StreamSurvey inherited_by_fork(StreamId id) const;

  void note_memory(Range range, int protection);
  void note_files(Range range);

  RouteProgram program;
  std::optional<item::After> forked_from;
  std::uint64_t items = 0;
  FileMappings mappings;
  std::set<FileId> mapped, written;
  std::vector<item::OpenFile> opened;
  std::optional<Range> stack;
  std::uint64_t stack_room = kLeastStackRoom;
  RecordedTid pid{}, tid{};  // That have the turn.
};

void StreamSurvey::follow(const Item& item, std::uint64_t first_event) {
  ++items;
  mappings.follow(item);
  std::visit(
      Overloaded{
          [&](const item::StartProgram& start) {
            program.description.path = start.path;
            pid = start.pid, tid = start.tid;
          },
          [&](const item::StartTask& start) {
            if (pid == RecordedTid{}) pid = start.pid, tid = start.tid;
          },
          [&](const item::Switch& turn) { pid = turn.pid, tid = turn.tid; },
          [&](const item::MapMemory& map) {
            note_memory(map.range, map.protection);
            if (map.grows_down && !stack) stack = map.range;
            if (!map.grows_down) return;
            const std::uint64_t room = std::min(stack_room, map.range.start.value());
            program.addresses.mapped.add({map.range.start - room, room});
          },
          [&](const item::ProtectMemory& change) { note_memory(change.range, change.protection); },
          [&](const item::RemapMemory& move) {
            const bool is_code = !program.addresses.executable.runs_within(move.from).empty();
            note_memory(move.to, is_code ? PROT_EXEC : 0);
          },
          [&](const item::WriteMemory& write) {
            Bytes& auxiliary = program.description.auxiliary_vector;
            if (auxiliary.empty() && stack && stack->contains(write.address)) {
              auxiliary = auxiliary_vector_in(write.bytes);
            }
          },
          [&](const item::SetStackLimit& limit) {
            stack_room = std::clamp(limit.size, stack_room, kMostStackRoom);
          },
          [&](const item::OpenFile& open) { opened.push_back(open); },
          [&](const item::WriteFile& change) { written.insert(change.file); },
          [&](const item::ResizeFile& change) { written.insert(change.file); },
          [&](const item::ClearFile& change) { written.insert(change.file); },
          [](const auto&) {},
      },
      item);

  const std::uint64_t count = count_events(item);
  if (count == 0) return;
  auto& events = program.events;
  if (events.empty()) {
    events.push_back({1, first_event, 0});
  } else if (events.back().first_number + events.back().count != first_event) {
    events.push_back({events.back().first_ordinal + events.back().count, first_event, 0});
  }
  events.back().count += count;
}

void StreamSurvey::note_memory(Range range, int protection) {
  program.addresses.mapped.add(range);
  if ((protection & PROT_EXEC) != 0) program.addresses.executable.add(range);
  note_files(range);
}

void StreamSurvey::note_files(Range range) {
  for (const FileMapping& mapping : mappings.within(range)) {
    mapped.insert(mapping.file);
    if (mapping.shared && (mapping.protection & PROT_WRITE) != 0) written.insert(mapping.file);
  }
}

StreamSurvey StreamSurvey::inherited_by_fork(StreamId id) const {
  StreamSurvey copy;
  copy.program.description = program.description;
  copy.program.addresses = program.addresses;
  copy.forked_from = {id, items};
  copy.mappings = mappings;
  copy.stack_room = stack_room;
  copy.note_files({{}, UINT64_MAX});
  return copy;
}

class RouteFinder {
 public:
  explicit RouteFinder(std::optional<RecordedTid> pid) : pid_(pid) {}

  Result<Route> read(LogReader& log) {
    while (const std::optional<StreamItem> next = DREC_TRY(log.next())) follow(*next);
    if (!pid_ || (homes_.empty() && next_home_)) {
      return make_error(ErrorKind::kBadLog, "the log ends before the process has started");
    }
    if (homes_.empty()) {
      return make_error(ErrorKind::kInvalidArgument,
                        "no process {} ran in this recording; `drec info` lists those that did",
                        raw(*pid_));
    }
    route_.pid = *pid_;
    std::optional<Ending>& ending = route_.end.ending;
    if (!ending || ending->kind != Ending::Kind::kKilled) route_.fatal_signal.reset();
    if (route_.fatal_signal && route_.fatal_signal->signal.number != ending->code) {
      route_.fatal_signal.reset();
    }
    if (!ending) {
      route_.end.truncation = DREC_TRY(log.truncation());
    } else if (*ending == Ending{Ending::Kind::kKilled, SIGKILL} && log.ending() &&
               (log.ending()->kind == Ending::Kind::kTimedOut ||
                log.ending()->kind == Ending::Kind::kAborted)) {
      ending = log.ending();
    }
    choose_streams();
    choose_stretches();
    return std::move(route_);
  }

 private:
  void follow(const StreamItem& next) {
    StreamSurvey& stream = surveys_[next.stream];
    stream.follow(next.item, next.first_event);
    if (const auto* fork = std::get_if<item::Fork>(&next.item)) {
      surveys_[fork->copy] = stream.inherited_by_fork(next.stream);
    }
    if (order_.empty() || order_.back().stream != next.stream) order_.push_back({next.stream});
    ++order_.back().items;
    ++items_;
    if (!route_.end.ending) follow_process(next, stream);
  }

  void follow_process(const StreamItem& next, const StreamSurvey& stream) {
    const Item& item = next.item;
    if (homes_.empty() && !next_home_) {
      if (const auto* program = std::get_if<item::StartProgram>(&item)) {
        pid_ = pid_.value_or(program->pid);
        if (program->pid == pid_) next_home_ = next.stream;
      }
      const auto* task = std::get_if<item::StartTask>(&item);
      if (task != nullptr && task->pid == pid_) homes_.push_back(next.stream);
    }
    // A program has started once it has its registers.
    if (next.stream == next_home_ && std::holds_alternative<item::SetRegisters>(item)) {
      homes_.push_back(*std::exchange(next_home_, std::nullopt));
    }
    const bool is_at_home = !next_home_ && !homes_.empty() && next.stream == homes_.back();
    const auto* exit = std::get_if<item::Exit>(&item);
    const auto* exec = std::get_if<item::LeaveByExec>(&item);
    if (exit != nullptr && exit->pid == pid_ && (is_at_home || next.stream == next_home_)) {
      route_.end.ending = ending_of(*exit);
      note_events(next);
    } else if (is_at_home && exec != nullptr && exec->pid == pid_) {
      next_home_ = exec->next;
    } else if (is_at_home) {
      items_on_route_ = items_;
      if (stream.pid == pid_ && exit == nullptr) follow_turn(next, stream);
    }
  }

  void follow_turn(const StreamItem& next, const StreamSurvey& stream) {
    note_events(next);
    if (const auto* signal = std::get_if<item::Signal>(&next.item)) {
      route_.fatal_signal = {stream.program.ordinal_from(next.first_event), stream.tid, *signal};
    } else if (is_any_of<item::SetRegisters, item::Position, item::EnterCall>(next.item)) {
      route_.fatal_signal.reset();
    } else if (const auto* calls = std::get_if<item::Calls>(&next.item)) {
      note_names(*calls, stream.tid, next.first_event);
    }
  }

  void note_events(const StreamItem& next) {
    const std::uint64_t count = count_events(next.item);
    if (count == 0) return;
    if (route_.first_event == 0) route_.first_event = next.first_event;
    route_.last_event = next.first_event + count - 1;
  }

  void note_names(const item::Calls& calls, RecordedTid thread, std::uint64_t event) {
    RecordReader reader{calls.records.data(), calls.records.data() + calls.records.size()};
    for (const std::uint64_t end = event + calls.count; event < end && decode_call(reader, call_);
         ++event) {
      if (call_.head.call.number != SYS_prctl || call_.head.call.args[0] != PR_SET_NAME) continue;
      for (const Piece& input : call_.inputs) {
        if (input.kind != PieceKind::kText) continue;
        route_.thread_names[{thread, event + 1}] = {
            input.bytes, std::find(input.bytes, input.bytes + input.range.size, 0)};
      }
    }
  }

  // A stream depends on the one that forked it, and on all that write to a file that it maps.
  void choose_streams() {
    std::multimap<FileId, StreamId> writers;
    for (const auto& [id, stream] : surveys_) {
      for (const FileId file : stream.written) writers.emplace(file, id);
    }
    std::vector<item::After> open;
    for (const StreamId home : homes_) {
      open.push_back({home, UINT64_MAX});
      RouteProgram& program = route_.programs.emplace_back(surveys_[home].program);
      program.stream = home;
      program.description.execs = static_cast<std::uint32_t>(route_.programs.size() - 1);
      note_paths(home);
    }
    while (!open.empty()) {
      const auto [id, items] = open.back();
      open.pop_back();
      needed_[id] = std::max(needed_[id], items);
      if (!route_.streams.insert(id).second) continue;
      const StreamSurvey& stream = surveys_[id];
      if (stream.forked_from) open.push_back(*stream.forked_from);
      route_.written_files.insert(stream.written.begin(), stream.written.end());
      for (const FileId file : stream.mapped) {
        for (auto [one, last] = writers.equal_range(file); one != last; one = writers.erase(one)) {
          open.push_back({one->second, UINT64_MAX});
        }
      }
    }
  }

  void note_paths(StreamId id) {
    // A damaged log may have streams fork each other.
    for (std::set<StreamId> seen; seen.insert(id).second;) {
      const StreamSurvey& stream = surveys_[id];
      for (const item::OpenFile& file : stream.opened)
        route_.files_by_path.emplace(file.path, file);
      if (stream.forked_from) id = stream.forked_from->stream;
    }
  }

  void choose_stretches() {
    std::uint64_t left = items_on_route_;
    for (const Route::Stretch& stretch : order_) {
      const std::uint64_t before_end = std::min(stretch.items, left);
      left -= before_end;
      std::uint64_t& needed = needed_[stretch.stream];
      const std::uint64_t items = std::min(before_end, needed);
      needed -= items;
      if (items > 0) route_.stretches.push_back({stretch.stream, items});
    }
    std::set<StreamId> later{homes_.back()};
    std::for_each(route_.stretches.rbegin(), route_.stretches.rend(),
                  [&](Route::Stretch& one) { one.is_last = later.insert(one.stream).second; });
    route_.streams = std::move(later);
  }

  std::optional<RecordedTid> pid_;
  std::map<StreamId, StreamSurvey> surveys_;
  std::vector<Route::Stretch> order_;
  std::uint64_t items_ = 0;
  std::uint64_t items_on_route_ = 0;  // Those of `order_` up to the process's last.
  std::vector<StreamId> homes_;
  std::optional<StreamId> next_home_;
  std::map<StreamId, std::uint64_t> needed_;  // How many items of each.
  DecodedCall call_;
  Route route_;
};

}  // namespace

std::uint64_t RouteProgram::number_of(std::uint64_t ordinal) const {
  const auto next = std::ranges::upper_bound(events, ordinal, {}, &Events::first_ordinal);
  if (next == events.begin()) return 0;
  return next[-1].first_number + (ordinal - next[-1].first_ordinal);
}

std::uint64_t RouteProgram::ordinal_from(std::uint64_t number) const {
  const auto next = std::ranges::upper_bound(events, number, {}, &Events::first_number);
  if (next == events.begin()) return 1;
  return next[-1].first_ordinal + std::min(number - next[-1].first_number, next[-1].count);
}

Result<Route> Route::find(LogReader& log, std::optional<RecordedTid> pid) {
  return RouteFinder{pid}.read(log);
}

std::optional<std::string> Route::name_of(RecordedTid thread, std::uint64_t event) const {
  auto name = thread_names.upper_bound({thread, event});
  if (name == thread_names.begin() || (--name)->first.first != thread) return std::nullopt;
  return name->second;
}

}  // namespace drec
