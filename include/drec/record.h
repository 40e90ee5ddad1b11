// Recording a command.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "drec/cpu.h"
#include "drec/ending.h"
#include "drec/result.h"

namespace drec {

/// The descriptors of the calling process that become the guest's 0, 1 and 2.
struct StandardDescriptors {
  int input = 0;
  int output = 1;
  int error = 2;
};

/// Kinds of fault: see docs/faults.md. Later releases may add kinds.
struct Faults {
  bool eintr = false;
  bool short_io = false;
  bool errors = false;  ///< ENOSPC, EIO, EMFILE and ENOMEM.
  bool alloc = false;   ///< malloc and its kin return null.

  bool operator==(const Faults&) const = default;
};

struct RecordOptions {
  /// The program, looked up in PATH as a shell would, and its arguments.
  std::vector<std::string> command{};
  /// Replaced once the guest has started. If empty, ./COMMAND.N.drec with the first free N.
  std::filesystem::path log{};
  /// The guest's variables as NAME=VALUE. By default, those of the calling process.
  std::optional<std::vector<std::string>> environment{};
  /// Where the guest starts. If empty, the current folder.
  std::filesystem::path directory{};
  StandardDescriptors descriptors{};
  std::optional<std::chrono::nanoseconds> timeout{};
  /// How long other processes may go on once the first has ended. Survivors are then named in a
  /// warning, and ended. If absent, there is no limit.
  std::optional<std::chrono::nanoseconds> linger = std::chrono::seconds{5};
  /// The log never grows past this many bytes; the recording is aborted instead.
  std::optional<std::uint64_t> max_size{};
  /// Below kNative, the guest is offered fewer features, and more machines can replay the log.
  CpuLevel cpu = CpuLevel::kNative;
  /// When false, every call stops in the supervisor and no call site is patched.
  bool fast_path = true;
  /// Removes noise, so that runs of a command are alike: see docs/steady.md. The guest's random
  /// bytes are then predictable, so it must make no keys.
  bool steady = false;
  /// Provokes rare schedules, signals, clock readings and addresses: see docs/chaos.md.
  bool chaos = false;
  /// Makes some calls fail in these ways.
  Faults inject{};
  /// For the choices of `chaos` and `inject`. If absent, a random one.
  std::optional<std::uint64_t> seed{};
  /// Lets drec put a handler of SIGSEGV before the program's own during the call. In a virtual
  /// machine that can make it much faster.
  bool may_handle_sigsegv = false;

  // Callbacks run on drec's threads, one at a time, and must not throw.
  /// Called before the guest runs its first instruction. `pid` is that of the first process.
  std::function<void(int pid)> on_start{};
  /// Called when job control has stopped the guest, with SIGSTOP, SIGTSTP, SIGTTIN or SIGTTOU. The
  /// guest does not run again before this returns, even if it is sent SIGCONT meanwhile.
  std::function<void(int signal)> on_stop{};
  std::function<void(const std::string& warning)> on_warning{};
  /// Called when the first process has ended and others have not, and then about 20 times a second.
  /// Returning false ends the wait for them.
  std::function<bool()> on_linger{};
};

struct Recording {
  std::filesystem::path log;
  Ending ending;
  std::uint64_t events = 0;
  std::uint64_t log_size = 0;
  /// Of a steady recording: a line for each kind of noise that the guest met and drec could not
  /// fix.
  std::vector<std::string> unsteady{};
  std::optional<std::uint64_t> seed{};  ///< Under `chaos` or `inject`: the one that was used.
};

/// Runs the command to its end. An error means that it never started and that no file changed.
/// Any thread may call this, several at once; it installs no signal handler unasked, and reaps no
/// child but its own.
Result<Recording> record(const RecordOptions& options);

}  // namespace drec
