// One process of a log, as a replay that can run in both directions. docs/reverse-execution.md has
// the method.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/address.h"
#include "base/descriptor.h"
#include "base/ids.h"
#include "base/memory_reader.h"
#include "base/x86_64/extended_registers.h"
#include "base/x86_64/registers.h"
#include "drec/replay.h"

namespace drec {

struct TimelineOptions {
  std::optional<RecordedTid> pid{};                      // The first process, if absent.
  std::uint64_t memory_budget = std::uint64_t{1} << 30;  // For checkpoints.
  bool may_handle_sigsegv = false;                       // As in ReplayOptions.
  // What the process writes to stdout and stderr while resume() runs forwards, and in an excursion.
  // It is called on the timeline's thread.
  std::function<void(Channel, std::string_view)> on_output{};
};

enum class Direction { kForward, kBackward };

// Whether a thread that has come to a breakpoint is to halt there.
using BreakCondition = std::function<bool(const Registers&, const MemoryReader&)>;

struct Watchpoint {
  enum class Kind { kWrite, kRead, kAccess };
  Range range;
  Kind kind = Kind::kWrite;
  bool operator==(const Watchpoint&) const = default;
};

// Why resume() returned. Each concerns the current thread.
namespace halt {

struct Stepped {};
// The thread is about to run the instruction.
struct Breakpoint {};
// Forwards, the access has just happened. Backwards, it is about to.
struct Watch {
  Watchpoint watchpoint;
};
// The thread is about to get the signal. A fault stands at the instruction that raises it.
struct Signal {
  int number = 0;
  int code = 0;          // si_code
  GuestAddress address;  // si_addr of a fault.
};
// At the first instruction of another program. Its breakpoints and watchpoints are gone.
struct Exec {};
struct Interrupted {};
// Of the current program: running backwards does not undo an exec.
struct StartOfHistory {};
// The process is about to end, or the log is. It can still be inspected.
struct EndOfHistory {
  std::optional<Ending> ending;    // Of this process. Absent if the log ends first.
  std::string truncation;          // Then this says why.
  std::optional<Signal> signal{};  // The one that ends it here.
};
// The replay cannot go on from here. It can still go back.
struct Diverged {
  Divergence divergence;
};

}  // namespace halt

using Halt =
    std::variant<halt::Stepped, halt::Breakpoint, halt::Watch, halt::Signal, halt::Exec,
                 halt::Interrupted, halt::StartOfHistory, halt::EndOfHistory, halt::Diverged>;

struct TimelineThread {
  RecordedTid tid{};
  std::string name;  // Empty if unknown.
};

struct TimelineProgram {
  std::string path;
  Bytes auxiliary_vector;   // As in /proc/PID/auxv.
  std::uint32_t execs = 0;  // How many the process has made before it. It tells programs apart.
};

struct TimelineMapping {
  Range range;
  int protection = 0;  // PROT_*
  bool shared = false;
  std::uint64_t offset = 0;
  std::string path;  // As recorded. Empty for anonymous memory.
};

// It traces processes, so the thread that opens it must make every call but interrupt(), and
// destroy it. It changes that thread's affinity. See run_on_supervisor_thread().
class Timeline {
 public:
  // Stands at the start.
  static Result<std::unique_ptr<Timeline>> open(const std::filesystem::path& log,
                                                TimelineOptions options);
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;
  ~Timeline();

  RecordedTid pid() const;

  // Moving. Whatever stands at a breakpoint passes it, in either direction.

  // With `step`, until that thread has run, or undone, one instruction. Others may have to run
  // first, and may halt for reasons of their own. Entering a signal's handler counts as a step.
  Result<Halt> resume(Direction direction, std::optional<RecordedTid> step = std::nullopt);

  // These ignore breakpoints, watchpoints and signals, and may cross an exec. They give Stepped,
  // StartOfHistory or EndOfHistory if they got there, and else Interrupted or Diverged.
  // The process's first instruction: the loader's, or the one after a fork.
  Result<Halt> go_to_start();
  Result<Halt> go_to_start_of_program();
  // At the fault or the signal that ends the process, or at its last call.
  Result<Halt> go_to_end();
  // Just before that event, or the process's next one after it. Numbers are those of the whole log.
  Result<Halt> go_to_event(std::uint64_t event);

  // The next that this process will have. One more than its last, if there is none.
  std::uint64_t event() const;
  std::uint64_t first_event() const;
  std::uint64_t last_event() const;

  // From any thread. Ends the move that is under way, or else the next one.
  void interrupt();
  // Takes that back, if no move has seen it.
  void cancel_interrupt();

  // To add one again replaces it. An address need not be mapped yet.
  // `filter` saves a stop where `condition` would not hold: see TranslationSetting::filter.
  void add_breakpoint(GuestAddress address, BreakCondition condition = {}, Bytes filter = {});
  void remove_breakpoint(GuestAddress address);
  // Of any size and number.
  void add_watchpoint(const Watchpoint& watchpoint);
  void remove_watchpoint(const Watchpoint& watchpoint);

  // These do not halt a resume(), unless they end the process. Bit N-1 stands for signal N.
  void pass_signals(std::uint64_t signals);
  // A step backwards goes over the handlers of these, unless something halts within.
  void skip_handlers(std::uint64_t signals);

  // Looking. Nothing of drec's shows.

  std::vector<TimelineThread> threads() const;
  RecordedTid current_thread() const;
  Result<Registers> registers(RecordedTid thread);
  Result<ExtendedRegisters> extended_registers(RecordedTid thread);
  // Short where the memory ends.
  Bytes read_memory(Range range);
  Result<std::vector<TimelineMapping>> mappings();
  const TimelineProgram& program() const;
  // What was at this path when the process mapped it, now or at any other time. Null if it never
  // did.
  Result<std::shared_ptr<const Descriptor>> open_file(const std::string& path);

  // An excursion is a throw-away copy of the present. During one, looking and resume() forwards
  // concern the copy, in which only `thread` runs, and a fault halts it with Signal. No call
  // reaches the kernel: output, anonymous memory and a few more are emulated, and the rest fail
  // with ENOSYS. Any other move ends it.
  Result<> begin_excursion(RecordedTid thread);
  Result<> end_excursion();
  bool is_on_excursion() const;
  // As read_memory(), but of the present itself.
  Bytes read_memory_behind_excursion(Range range);
  // These fail outside one.
  Result<> write_memory(GuestAddress address, ByteView bytes);
  Result<> set_registers(RecordedTid thread, const Registers& registers);
  Result<> set_extended_registers(RecordedTid thread, const ExtendedRegisters& registers);

  // The digest of writable memory, as the log's are taken.
  struct Digest {
    std::uint64_t low = 0, high = 0;
    bool operator==(const Digest&) const = default;
  };
  Result<Digest> digest();

  struct CheckpointUse {
    std::size_t count = 0;
    std::uint64_t bytes = 0;  // An estimate.
  };
  CheckpointUse checkpoint_use() const;

 private:
  struct Parts;
  explicit Timeline(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace drec
