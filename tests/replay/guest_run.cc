#include "tests/replay/guest_run.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <random>
#include <thread>

#include "base/descriptor.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

// In another process. If this one had the copy open for writing, so might any that another thread
// has just forked, and running the copy would fail with ETXTBSY.
void copy_program(std::string from, std::string to) {
  std::string command = "cp";
  const std::array<char*, 4> arguments{command.data(), from.data(), to.data(), nullptr};
  pid_t child = 0;
  int status = -1;
  REQUIRE(posix_spawnp(&child, "cp", nullptr, nullptr, arguments.data(), environ) == 0);
  REQUIRE(waitpid(child, &status, 0) == child);
  REQUIRE(status == 0);
}

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    REQUIRE(pipe2(ends.data(), O_CLOEXEC) == 0);
    reader = Descriptor{ends[0]};
    writer = Descriptor{ends[1]};
  }

  Descriptor reader;
  Descriptor writer;
};

Descriptor random_line() {
  std::random_device random;
  std::string line;
  while (line.size() < 64) line += fmt::format("{:08x}", random());
  line += '\n';
  Pipe pipe;
  REQUIRE(write(pipe.writer.get(), line.data(), line.size()) == 65);
  return std::move(pipe.reader);
}

// Gathers what is written to descriptor().
class Capture {
 public:
  Capture(OutputTo kind, std::filesystem::path path) : path_(std::move(path)) {
    if (kind == OutputTo::kFile) {
      pipe_.writer = must(Descriptor::open(path_, O_WRONLY | O_CREAT, 0600));
      return;
    }
    drain_ = std::jthread{[this] {
      std::array<char, 65536> piece{};
      for (ssize_t count = 0; (count = read(pipe_.reader.get(), piece.data(), piece.size())) > 0;) {
        text_.append(piece.data(), count);
      }
    }};
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() { pipe_.writer = {}; }

  int descriptor() const { return pipe_.writer.get(); }

  std::string finish() {
    pipe_.writer = {};
    if (!drain_.joinable()) return read_file(path_);
    drain_.join();
    return text_;
  }

 private:
  std::filesystem::path path_;
  Pipe pipe_;
  std::string text_;
  std::jthread drain_;
};

}  // namespace

Recorded record_guest(const std::string& name, RecordOptions options, OutputTo output_to) {
  Recorded recorded;
  recorded.folder = std::make_shared<ScratchFolder>();
  const ScratchFolder work;
  copy_program(std::filesystem::path{GUEST_PROGRAMS} / name, work / name);
  const Descriptor input = random_line();
  Capture output{output_to, work / "stdout"};
  Capture errors{output_to, work / "stderr"};

  options.command.insert(options.command.begin(), work / name);
  options.log = *recorded.folder / "guest.drec";
  options.directory = work.path();
  options.descriptors = {input.get(), output.descriptor(), errors.descriptor()};
  if (!options.timeout) options.timeout = std::chrono::seconds{60};
  options.on_warning = [&](const std::string& text) { recorded.warnings.push_back(text); };
  const Recording recording = must(record(options));

  recorded.log = recording.log;
  recorded.ending = recording.ending;
  recorded.output = output.finish();
  recorded.errors = errors.finish();
  return recorded;
}

Replayed replay_log(const std::filesystem::path& log, bool fast_path) {
  Replayed replayed;
  const auto gather = [&](Channel channel, std::string_view bytes) {
    (channel == Channel::kStdout ? replayed.output : replayed.errors) += bytes;
  };
  replayed.result = must(replay(log, {.fast_path = fast_path, .on_output = gather}));
  return replayed;
}

void check_replays(const Recorded& recorded, bool fast_path) {
  const Replayed replayed = replay_log(recorded.log, fast_path);
  if (const std::optional<Divergence>& divergence = replayed.result.divergence) {
    FAIL_CHECK(fmt::format("diverged at event {}: recorded {}, replayed {}", divergence->event,
                           divergence->recorded, divergence->replayed));
  }
  CAPTURE(replayed.result.truncation);
  CHECK(replayed.result.verdict == Verdict::kFaithful);
  // In brackets, so that megabytes of output are never printed.
  CHECK((replayed.result.ending == recorded.ending));
  CHECK((replayed.output == recorded.output));
  CHECK((replayed.errors == recorded.errors));
}

}  // namespace drec::test
