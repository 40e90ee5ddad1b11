#include "drec/debug.h"

#include <algorithm>

#include "base/error.h"
#include "drec/detail/gdb_script.h"
#include "drec/log.h"
#include "logformat/log_reader.h"
#include "replayer/gdb/connection.h"
#include "replayer/gdb/session.h"
#include "replayer/timeline/timeline.h"
#include "tracer/control/supervisor_thread.h"

namespace drec {
namespace {

// A hook asks for $_thread first, since gdb may have no process.
constexpr std::string_view kScript = R"(set sysroot {}
# The replay starts before the libraries are loaded, and may go on to exec the program of interest.
set breakpoint pending on
# These would write to the process.
set non-stop off
set displaced-stepping off
# A called function that crashes leaves nothing to go on with.
set unwindonsignal on
define hookpost-monitor
  if $_thread && $_jumped
    stepi
  end
end
)";

// The server cannot see where a command ends, and so when gdb has read a called function's result.
constexpr std::string_view kForgetHook = R"(define hookpost-{}
  if $_thread
    monitor forget
  end
end
)";

Result<int> process_of_event(const std::filesystem::path& log, std::uint64_t number) {
  std::optional<int> pid;
  DREC_TRY(read_events(log, {.from = number, .to = number}, [&](const Event& event) {
    pid = event.pid;
    return false;
  }));
  if (pid) return *pid;
  return make_error(ErrorKind::kInvalidArgument, "the log has no event {}; it has {}", number,
                    DREC_TRY(LogReader::open(log))->total_events());
}

// Nothing stands for the first. This only reads, which is much faster than to replay.
Result<std::optional<RecordedTid>> choose_process(const std::filesystem::path& log,
                                                  const DebugOptions& options) {
  std::optional<int> pid = options.pid;
  if (pid) {
    const std::vector<ProcessInfo> processes = DREC_TRY(read_info(log)).process_tree;
    if (std::ranges::find(processes, *pid, &ProcessInfo::pid) == processes.end()) {
      return make_error(ErrorKind::kInvalidArgument,
                        "the log has no process {}; drec info lists those that it has", *pid);
    }
  }
  if (const auto* event = std::get_if<std::uint64_t>(&options.at)) {
    pid = pid.value_or(DREC_TRY(process_of_event(log, *event)));
  }
  return pid ? std::optional{RecordedTid{*pid}} : std::nullopt;
}

Result<> serve(const std::filesystem::path& log, gdb::Connection& connection,
               const DebugOptions& options) {
  std::unique_ptr<Timeline> timeline;
  std::optional<gdb::Session> session;
  {
    const gdb::Connection::Busy busy{connection, gdb::Connection::Wait::kForAnswer};
    const auto print = [&session](Channel, std::string_view bytes) {
      if (session) session->print(bytes);
    };
    const std::optional<RecordedTid> pid = DREC_TRY(choose_process(log, options));
    timeline = DREC_TRY(Timeline::open(
        log, {.pid = pid, .may_handle_sigsegv = options.may_handle_sigsegv, .on_output = print}));
  }
  session.emplace(connection, *timeline, [&](std::string_view line) {
    if (options.on_message) options.on_message(line);
  });
  return session->serve(options.at);
}

}  // namespace

Result<> serve_gdb(const std::filesystem::path& log, int input, int output,
                   const DebugOptions& options) {
  const std::unique_ptr<gdb::Connection> connection =
      DREC_TRY(gdb::Connection::open(input, output));
  return run_on_supervisor_thread<void>([&] { return serve(log, *connection, options); });
}

Result<std::string> gdb_script(const std::filesystem::path& log, const DebugOptions& options) {
  DREC_TRY(choose_process(log, options));
  // The first program speaks for the others, which only a long replay would reach.
  const bool is_loader_local = DREC_TRY(run_on_supervisor_thread<bool>([&]() -> Result<bool> {
    const std::unique_ptr<Timeline> timeline = DREC_TRY(Timeline::open(log, {}));
    gdb::Modules modules{*timeline};
    return gdb::FileNames{*timeline, modules}.is_loader_local();
  }));
  std::string script = fmt::format(kScript, is_loader_local ? "" : "target:");
  for (const char* command : {"print", "call", "output", "printf"}) {
    script += fmt::format(kForgetHook, command);
  }
  return script;
}

}  // namespace drec
