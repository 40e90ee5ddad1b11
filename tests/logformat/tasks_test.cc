// Logs with several processes and threads.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "logformat/chunk_table.h"
#include "logformat/event_origins.h"
#include "tests/logformat/sample_logs.h"

namespace drec::test {
namespace {

namespace fs = std::filesystem;

// Appends as the recorder does, and so counts the items.
class Script {
 public:
  explicit Script(const fs::path& log) : writer(start_log(log)) {}

  void add(std::uint32_t stream, std::initializer_list<Item> items) {
    for (const Item& item : items) writer->append(StreamId{stream}, item);
    counts_[stream] += items.size();
  }
  Item after(std::uint32_t stream) { return item::After{StreamId{stream}, counts_[stream]}; }

  const std::unique_ptr<LogWriter> writer;

 private:
  std::map<std::uint32_t, std::uint64_t> counts_;
};

Item start_program(int pid, std::vector<std::string> arguments) {
  return item::StartProgram{RecordedTid{pid}, RecordedTid{pid}, "/path", false,
                            std::move(arguments)};
}
Item start_task(int pid, int tid, int parent) {
  return item::StartTask{RecordedTid{pid}, RecordedTid{tid}, RecordedTid{parent}};
}
Item switch_to(int pid, int tid) { return item::Switch{RecordedTid{pid}, RecordedTid{tid}}; }
Item fork_to(std::uint32_t stream) { return item::Fork{StreamId{stream}}; }
Item exec_to(int pid, std::uint32_t stream) {
  return item::LeaveByExec{RecordedTid{pid}, StreamId{stream}};
}
Item exited(int pid, int status = 0) { return item::Exit{RecordedTid{pid}, false, status}; }
Item killed(int pid) { return item::Exit{RecordedTid{pid}, true, SIGKILL}; }
Item call() { return calls_without_data({{{SYS_close, {3}}, 0}}); }
Item position(std::uint64_t ip) {
  item::Position position;
  position.general.rip = ip;
  return position;
}

// The reader gets to the end of stream 0 before it sees any child that was forked there.
void add_family(Script& script) {
  script.add(0, {start_program(10, {"sh", "-c", ""}), call(), fork_to(1)});
  script.add(1, {script.after(0), start_task(20, 20, 10), call(), exited(20, 3)});
  // The pid again, for a vfork child that forks and then execs.
  script.add(0,
             {start_task(20, 20, 10), item::EnterCall{Bytes{1}, 2}, switch_to(20, 20), fork_to(2)});
  script.add(2, {script.after(0), killed(30)});
  script.add(0, {exec_to(20, 3)});
  script.add(3, {script.after(0), start_program(20, {"cc"}), call(), exec_to(20, 4)});
  script.add(4, {script.after(3), killed(20)});
  // A process that shares the memory, and threads, of which the last one execs.
  script.add(0, {switch_to(10, 10), start_task(40, 40, 10), start_task(10, 11, 10), call(),
                 position(0x1000), switch_to(10, 11), killed(40), call(),
                 item::EndTask{RecordedTid{11}}, switch_to(10, 10), start_task(10, 11, 10),
                 switch_to(10, 11), exec_to(10, 5), item::CpuTime{1}});
  script.add(5, {script.after(0), start_program(10, {"last"}), position(0x2000),
                 calls_without_data({{{SYS_close, {3}}, 0}, {{SYS_close, {4}}, 0}}), exited(10)});
}

constexpr std::string_view kFamilyTree =
    "10 of -: last, status 0, 3 threads\n"
    "20 of 0: sh|-c|, status 3, 1 threads\n"
    "20 of 0: cc, status 137, 1 threads\n"
    "30 of 2: sh|-c|, status 137, 1 threads\n"
    "40 of 0: sh|-c|, status 137, 1 threads\n";

constexpr std::string_view kFamilyEvents =
    "10/10 close, 20/20 switch, 10/10 switch, 10/10 close, 10/11 switch@1000, 40/40 exit, "
    "10/11 close, 10/10 switch, 10/11 switch, 20/20 close, 20/20 exit, 30/30 exit, 20/20 close, "
    "20/20 exit, 10/10 close@2000, 10/10 close, 10/10 exit, ";

std::string tree_of(const LogInfo& info) {
  std::string text;
  for (const ProcessInfo& process : info.process_tree) {
    text += fmt::format("{} of {}: {}, status {}, {} threads\n", process.pid,
                        process.parent ? std::to_string(*process.parent) : "-",
                        fmt::join(process.command, "|"),
                        process.ending ? process.ending->exit_status() : -1, process.threads);
  }
  return text;
}

std::string summary_of(const std::vector<Event>& events) {
  std::string text;
  for (const Event& event : events) {
    text += fmt::format("{}/{} {}", event.pid, event.tid, event.name);
    text += event.position ? fmt::format("@{:x}, ", *event.position) : ", ";
  }
  return text;
}

logformat::ChunkTable chunks_of(const fs::path& log) {
  return must(logformat::read_chunk_table(must(Descriptor::open(log, O_RDONLY))));
}

TEST_CASE("processes are followed through fork, vfork, exec and reused pids") {
  const ScratchFolder folder;
  Script script{folder / "log"};
  add_family(script);
  must(script.writer->finish({}));

  const LogInfo info = must(read_info(folder / "log"));
  CHECK(tree_of(info) == std::string{kFamilyTree});
  CHECK(info.processes == 5);
  CHECK(info.threads == 7);

  const std::vector<Event> events = events_of(folder / "log");
  CHECK(summary_of(events) == std::string{kFamilyEvents});
  CHECK(events.size() == info.events);
  CHECK(events.at(4).kind == EventKind::kSwitch);
  CHECK(events.at(4).text == "--- switch to thread 11 --- at position 0x1000");
  CHECK(summary_of(events_of(folder / "log", {.pid = 40})) == "40/40 exit, ");
  CHECK(summary_of(events_of(folder / "log", {.from = 7, .to = 7})) == "10/11 close, ");
  CHECK(summary_of(events_of(folder / "log", {.from = 16, .to = 16})) == "10/10 close, ");

  logformat::EventOrigins origins;
  const WholeLog log = must(read_log(folder / "log"));
  for (const StreamItem& next : log.items) origins.follow(next.stream, next.item);
  CHECK(origins.live_streams() == 0);
}

TEST_CASE("a log that is cut off has the processes that it names, some without an end") {
  const ScratchFolder folder;
  {
    Script script{folder / "log"};
    script.add(0, {start_program(10, {}), fork_to(1), fork_to(2)});
    script.add(2, {script.after(0), start_task(12, 12, 10), start_task(13, 13, 12)});
  }
  CHECK(tree_of(must(read_info(folder / "log"))) ==
        "10 of -: /path, status -1, 1 threads\n"
        "12 of 0: /path, status -1, 1 threads\n"
        "13 of 1: /path, status -1, 1 threads\n");
}

// Each child stores the same `common` bytes, as processes do with their environment, and then has
// a few tiny items. `alive` of them take turns.
void add_children(Script& script, std::uint32_t count, std::uint32_t alive, const Bytes& common) {
  script.add(0, {start_program(1, {"parent"})});
  for (std::uint32_t first = 1; first <= count; first += alive) {
    const auto for_each_alive = [&](const auto& act) {
      for (std::uint32_t child = first; child < first + alive; ++child) {
        act(child, static_cast<int>(2 + child % 1000));
      }
    };
    for_each_alive([&](std::uint32_t child, int pid) {
      script.add(0, {fork_to(child)});
      script.add(child, {script.after(0), start_task(pid, pid, 1), item::WriteMemory{{}, common}});
    });
    for (int round = 0; round < 3; ++round) {
      for_each_alive([&](std::uint32_t child, int) { script.add(child, {call()}); });
    }
    for_each_alive([&](std::uint32_t child, int pid) { script.add(child, {exited(pid)}); });
    // A writer that falls behind stops compressing.
    script.writer->wait_until_embedded(script.writer->embed({}, "none"));
  }
  script.add(0, {exited(1)});
}

TEST_CASE("ten thousand short streams compress together, and are forgotten as they end") {
  const ScratchFolder folder;
  constexpr std::uint32_t kChildren = 10'000;
  const Bytes common = noise(2000);
  Script script{folder / "log"};
  add_children(script, kChildren, 200, common);
  CHECK(must(script.writer->finish({})) < kChildren * common.size() / 4);

  const LogInfo info = must(read_info(folder / "log"));
  CHECK(info.truncation.empty());
  CHECK(info.processes == kChildren + 1);
  CHECK(info.events == 4 * kChildren + 1);

  const auto reader = must(LogReader::open(folder / "log"));
  logformat::EventOrigins origins;
  std::size_t most_streams = 0;
  std::size_t intact = 0;
  while (const std::optional<StreamItem> next = must(reader->next())) {
    origins.follow(next->stream, next->item);
    most_streams = std::max(most_streams, origins.live_streams());
    const auto* write = std::get_if<item::WriteMemory>(&next->item);
    if (write != nullptr && write->bytes == common) ++intact;
  }
  CHECK(most_streams <= 201);
  CHECK(intact == kChildren);
}

TEST_CASE("a damaged dictionary ends the log at the first chunk that needs it") {
  const ScratchFolder folder;
  Script script{folder / "log"};
  add_children(script, 100, 10, noise(2000));
  must(script.writer->finish({}));
  const WholeLog whole = must(read_log(folder / "log"));

  std::string bytes = read_file(folder / "log");
  const logformat::ChunkTable table = chunks_of(folder / "log");
  for (const logformat::Chunk& chunk : table.chunks) {
    if (chunk.head.kind == logformat::ChunkKind::kDictionary) bytes[chunk.end() - 1] ^= 1;
  }
  write_file(folder / "log", bytes);
  const WholeLog damaged = must(read_log(folder / "log"));
  CHECK(contains(damaged.truncation, "dictionary"));
  REQUIRE(damaged.items.size() < whole.items.size());
  CHECK(std::equal(damaged.items.begin(), damaged.items.end(), whole.items.begin()));
}

TEST_CASE("a log of format version 1 stays readable") {
  // Never replace this file: it stands for the logs that users have kept.
  const fs::path path = DREC_VERSION_1_LOG;
  const LogInfo info = must(read_info(path));
  CHECK(info.format_version == 1);
  CHECK((info.command == kHeader.command));
  CHECK(info.truncation.empty());
  CHECK(tree_of(info) == std::string{kFamilyTree});
  CHECK(summary_of(events_of(path)) == std::string{kFamilyEvents});
  CHECK(
      (must(read_log(path)).files.at(0) == std::string(5000, 'x') + std::string(9000, '\0') + "y"));
  CHECK(std::ranges::any_of(chunks_of(path).chunks, [](const logformat::Chunk& chunk) {
    return chunk.head.codec == logformat::Codec::kZstdWithDictionary;
  }));
}

}  // namespace
}  // namespace drec::test
