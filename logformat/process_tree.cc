#include "logformat/process_tree.h"

#include <algorithm>
#include <utility>

#include "logformat/chunk.h"
#include "logformat/describe_event.h"

namespace drec::logformat {
namespace {

// Each child gets a copy of its parent's command, and a fork may take less than a byte of a log.
// So once all commands take this much, further ones are cut off early.
constexpr std::size_t kMostCommandMemory = std::size_t{256} << 20;
constexpr std::size_t kShortCommandBytes = 64;

std::size_t memory_of(const std::vector<std::string>& words) {
  std::size_t size = 0;
  for (const std::string& word : words) size += sizeof(std::string) + word.size();
  return size;
}

// Each word takes at least `least` bytes of the room.
std::vector<std::string> cut_off(std::span<const std::string> words, std::size_t room,
                                 std::size_t least) {
  std::vector<std::string> kept;
  for (const std::string& word : words) {
    if (room < least) break;
    kept.push_back(word.substr(0, room));
    room -= std::max(kept.back().size(), least);
  }
  return kept;
}

}  // namespace

Result<> ProcessTree::follow(StreamId id, const Item& item) {
  std::visit(
      [&](const auto& kind) {
        if constexpr (requires(ProcessTree & tree, Stream & stream) { tree.apply(stream, kind); }) {
          Stream& stream = streams_[id];
          apply(stream, kind);
          if (stream.residents.empty() && !stream.expected) streams_.erase(id);
        }
      },
      item);
  if (processes_.size() > kMaxProcesses) return past_limit(kMaxProcesses, "processes");
  return {};
}

std::optional<std::size_t> ProcessTree::find(StreamId id, RecordedTid pid) const {
  const auto stream = streams_.find(id);
  if (stream == streams_.end()) return std::nullopt;
  const auto found = stream->second.residents.find(pid);
  if (found == stream->second.residents.end()) return std::nullopt;
  return found->second;
}

// A log that is cut off may have a Fork, and not the stream that names the child.
std::vector<ProcessInfo> ProcessTree::finish() && {
  std::vector<ProcessInfo> known;
  std::vector<Index> places;
  for (ProcessInfo& process : processes_) {
    places.push_back(known.size());
    if (process.threads == 0) continue;
    if (process.parent) process.parent = places[*process.parent];
    known.push_back(std::move(process));
  }
  return known;
}

void ProcessTree::apply(Stream& stream, const item::StartProgram& start) {
  set_command(processes_[resident(stream, start.pid)],
              start.arguments.empty() ? std::span{&start.path, 1} : std::span{start.arguments});
  stream.current = start.pid;
}

void ProcessTree::apply(Stream& stream, const item::StartTask& start) {
  if (stream.residents.empty()) stream.current = start.pid;
  const bool is_thread = stream.residents.contains(start.pid);
  const Index process = resident(stream, start.pid, start.parent);
  if (is_thread) ++processes_[process].threads;
}

void ProcessTree::apply(Stream& stream, const item::Switch& turn) { stream.current = turn.pid; }

void ProcessTree::apply(Stream& stream, const item::Fork& fork) {
  streams_[fork.copy].expected = add_child(stream, stream.current);
}

void ProcessTree::apply(Stream& stream, const item::LeaveByExec& leave) {
  const Index process = resident(stream, leave.pid);
  stream.residents.erase(leave.pid);
  streams_[leave.next].expected = process;
}

void ProcessTree::apply(Stream& stream, const item::Exit& exit) {
  processes_[resident(stream, exit.pid)].ending = ending_of(exit);
  stream.residents.erase(exit.pid);
}

void ProcessTree::set_command(ProcessInfo& process, std::span<const std::string> words) {
  command_memory_ -= memory_of(process.command);
  process.command = command_memory_ < kMostCommandMemory
                        ? cut_off(words, item::StartProgram::kMaxArgumentBytes, 1)
                        : cut_off(words, kShortCommandBytes, sizeof(std::string));
  command_memory_ += memory_of(process.command);
}

ProcessTree::Index ProcessTree::add_child(const Stream& stream, RecordedTid parent) {
  ProcessInfo child;
  if (const auto found = stream.residents.find(parent); found != stream.residents.end()) {
    child.parent = found->second;
    set_command(child, processes_[found->second].command);
  }
  processes_.push_back(std::move(child));
  return processes_.size() - 1;
}

// A pid that is new to the stream is that of the expected process, or else of a child of `parent`.
ProcessTree::Index ProcessTree::resident(Stream& stream, RecordedTid pid, RecordedTid parent) {
  if (const auto found = stream.residents.find(pid); found != stream.residents.end()) {
    return found->second;
  }
  const std::optional<Index> expected = std::exchange(stream.expected, std::nullopt);
  const Index index = expected ? *expected : add_child(stream, parent);
  ProcessInfo& process = processes_[index];
  process.pid = raw(pid);
  process.threads = std::max<std::uint64_t>(process.threads, 1);
  stream.residents.emplace(pid, index);
  return index;
}

}  // namespace drec::logformat
