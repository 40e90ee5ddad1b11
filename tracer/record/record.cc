#include <pthread.h>
#include <unistd.h>

#include <algorithm>

#include "base/dice.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "base/x86_64/cpu_features.h"
#include "base/x86_64/own_traps.h"
#include "drec/version.h"
#include "tracer/control/launch.h"
#include "tracer/control/supervisor_thread.h"
#include "tracer/record/chaos/chaos.h"
#include "tracer/record/controlled_record.h"
#include "tracer/record/faults/seeded_faults.h"
#include "tracer/record/find_program.h"
#include "tracer/record/log_file.h"
#include "tracer/record/supervisor.h"

namespace drec {
namespace {

Result<> check(const RecordOptions& options) {
  const auto invalid = [](const char* why) { return Error{ErrorKind::kInvalidArgument, why}; };
  const auto has_nul = [](const std::string& text) { return text.find('\0') != std::string::npos; };
  if (options.command.empty()) return invalid("there is nothing to record; give a command");
  if (std::any_of(options.command.begin(), options.command.end(), has_nul) ||
      (options.environment &&
       std::any_of(options.environment->begin(), options.environment->end(), has_nul))) {
    return invalid("an argument or a variable holds a NUL byte, which no program can be given");
  }
  if (options.timeout && options.timeout->count() <= 0) {
    return invalid("the time limit must be above zero; leave it out for none");
  }
  if (options.linger && options.linger->count() < 0)
    return invalid("the time to linger is negative");
  return check_cpu_has(options.cpu);
}

// The recorder finds a seed there exactly if it has choices to make.
RecordOptions with_seed(RecordOptions options) {
  if (!options.chaos && options.inject == Faults{}) {
    options.seed.reset();
  } else if (!options.seed) {
    options.seed = fresh_seed();
  }
  return options;
}

Recording supervise(Launched& guest, LogWriter& log, const RecordOptions& options,
                    const RecordControls& controls) {
  if (options.on_start) options.on_start(raw(guest.child.pid()));
  const OwnTraps own_traps{options.may_handle_sigsegv};
  const std::stop_callback on_stop{controls.stop, [&] { guest.child.kill(); }};
  Supervisor supervisor{log, options, controls, guest.child};
  Recording recording{{}, supervisor.run(std::move(guest.task))};
  recording.events = supervisor.events();
  recording.unsteady = supervisor.unsteady();
  recording.seed = options.seed;
  return recording;
}

Result<Recording> launch_and_record(const RecordOptions& options, RecordControls controls,
                                    const LaunchOptions& how) {
  std::optional<SeededFaults> injected;
  if (controls.faults == nullptr && options.inject != Faults{}) {
    controls.faults = &injected.emplace(options.inject, Leeway::kPosix, options.seed.value_or(0));
  }
  Launched guest = DREC_TRY(launch(how));
  // The file itself was checked, but a script's interpreter shows only now.
  if (!is_64_bit(DREC_TRY(guest.task.registers()))) {
    return make_error(ErrorKind::kNotExecutable,
                      "cannot record {}: it runs as a 32-bit program; drec records x86-64 programs",
                      printable(how.program));
  }
  if (controls.log != nullptr) return supervise(guest, *controls.log, options, controls);

  LogFile file = DREC_TRY(create_log_file(options));
  const std::unique_ptr<LogWriter> log = DREC_TRY(
      LogWriter::create(std::move(file.descriptor), header_for(options),
                        {.max_size = options.max_size, .on_failure = [&] { guest.child.kill(); }}));
  Recording recording = supervise(guest, *log, options, controls);
  recording.log = file.path;
  if (const Result<std::uint64_t> size = log->finish(recording.ending)) {
    recording.log_size = *size;
  } else {
    recording.ending = {Ending::Kind::kAborted, 0, size.error().message};
    std::error_code no_size;
    const std::uintmax_t written = std::filesystem::file_size(file.path, no_size);
    recording.log_size = no_size ? 0 : written;
  }
  return recording;
}

}  // namespace

LogHeader header_for(const RecordOptions& options) {
  std::error_code unknown;
  const std::filesystem::path directory =
      options.directory.empty() ? std::filesystem::current_path(unknown)
                                : std::filesystem::absolute(options.directory, unknown);
  return {options.command,
          directory,
          std::string{version()},
          cpu_brand(),
          std::string{name_of(options.cpu)},
          cpu_features_at(options.cpu)};
}

Result<Recording> record(const RecordOptions& options) { return record(options, {}); }

Result<Recording> record(const RecordOptions& options, const RecordControls& controls) {
  DREC_TRY(check(options));
  const RecordOptions seeded = with_seed(options);
  LaunchOptions how;
  how.environment = options.environment ? *options.environment : own_environment();
  Program program = DREC_TRY(find_program(options, how.environment));
  how.program = std::move(program.path);
  how.arguments = std::move(program.arguments);
  how.directory = options.directory;
  how.descriptors = options.descriptors;
  how.follows_tree = true;
  how.fixes_layout = options.steady || has_own_layout(seeded, controls);
  how.detached = controls.detached;
  if (!controls.detached) pthread_sigmask(SIG_SETMASK, nullptr, &how.blocked_signals);
  return run_on_supervisor_thread<Recording>(
      [&] { return launch_and_record(seeded, controls, how); });
}

}  // namespace drec
