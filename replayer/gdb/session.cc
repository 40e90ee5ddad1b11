#include "replayer/gdb/session.h"

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "drec/debug.h"
#include "replayer/gdb/documents.h"
#include "replayer/gdb/monitor.h"
#include "replayer/gdb/x86_64/thread_storage.h"

namespace drec::gdb {
namespace {

using Reply = Result<std::string>;

constexpr std::string_view kRefusal = "a replay cannot be changed: it repeats what was recorded";

// gdb shows the variables of tracing like its own, and asks for their value at each use.
enum Variable : std::uint64_t { kEvent = 1, kJumped };
constexpr std::array<std::string_view, 2> kVariableNames{"_event", "_jumped"};

std::string succeeded() { return "OK"; }
std::string failed() { return std::string{kReplyFailed}; }

std::string signal_info(const std::optional<halt::Signal>& signal) {
  siginfo_t info{};
  info.si_signo = signal ? signal->number : SIGTRAP;
  if (signal) {
    info.si_code = signal->code;
    info.si_addr = reinterpret_cast<void*>(signal->address.value());
  }
  return std::string{text_in(bytes_of(info))};
}

}  // namespace

Session::Session(Connection& connection, Timeline& timeline, Tell tell)
    : connection_(connection), timeline_(timeline), tell_(std::move(tell)) {
  connection_.on_interrupt([&timeline] { timeline.interrupt(); });
}

Session::~Session() { connection_.on_interrupt({}); }

Result<> Session::serve(DebugOptions::Place at) {
  if (at != DebugOptions{}.at) {
    const Connection::Busy busy{connection_, Connection::Wait::kForAnswer};
    const std::string explanation = DREC_TRY(execution_.jump(at));
    if (!explanation.empty()) tell_(explanation);
  }
  execution_.introduce();
  while (const std::optional<std::string> payload = connection_.receive()) {
    const Request request = parse_request(*payload);
    const auto* release = std::get_if<request::Release>(&request);
    if (release != nullptr && release->ends_session) break;
    const Reply reply = std::visit([this](const auto& each) { return answer(each); }, request);
    if (!reply) tell_(reply.error().message);
    connection_.send(reply ? *reply : kReplyFailed);
  }
  return {};
}

void Session::print(std::string_view bytes) {
  for (std::size_t done = 0; is_running_ && done < bytes.size(); done += kMaxTransfer) {
    connection_.send('O' + to_hex(bytes.substr(done, kMaxTransfer)));
  }
}

// The session.

Reply Session::answer(const request::Negotiate& request) {
  const auto has = [&](std::string_view name) {
    return std::ranges::find(request.features, name) != request.features.end();
  };
  dialect_ = {.process_ids = has("multiprocess+"),
              .breakpoint_reasons = has("swbreak+") && has("hwbreak+"),
              .exec_stops = has("exec-events+"),
              .xml = std::ranges::any_of(request.features, [](const std::string& feature) {
                return feature.starts_with("xmlRegisters=");
              })};
  return fmt::format(
      "PacketSize={:x};QStartNoAckMode+;QPassSignals+;ReverseContinue+;ReverseStep+;"
      "ConditionalBreakpoints+;swbreak+;hwbreak+;vContSupported+;qXfer:features:read+;"
      "qXfer:auxv:read+;qXfer:exec-file:read+;qXfer:libraries-svr4:read+;qXfer:threads:read+;"
      "qXfer:siginfo:read+;qXfer:siginfo:write+{}{}",
      kMaxPayload, dialect_.process_ids ? ";multiprocess+" : "",
      dialect_.exec_stops ? ";exec-events+" : "");
}

Reply Session::answer(const request::StopAcknowledging&) {
  connection_.stop_acknowledging();
  return succeeded();
}

Reply Session::answer(const request::Restart&) {
  const Connection::Busy busy{connection_, Connection::Wait::kForAnswer};
  DREC_TRY(execution_.restart());
  is_released_ = false;
  return report(execution_.introduce());
}

Reply Session::answer(const request::Release&) {
  is_released_ = true;
  return succeeded();
}

Reply Session::answer(const request::Monitor& request) {
  const Connection::Busy busy{connection_, Connection::Wait::kForAnswer};
  const std::string text = DREC_TRY(run_monitor_command(request.command, timeline_, execution_));
  return text.empty() ? succeeded() : to_hex(text);
}

Reply Session::answer(const request::ListVariables& request) {
  if (request.from_first) listed_variables_ = 0;
  if (listed_variables_ == kVariableNames.size()) return std::string{"l"};
  const std::string_view name = kVariableNames[listed_variables_++];
  return fmt::format("{:x}:0:1:{}", listed_variables_, to_hex(name));
}

Reply Session::answer(const request::ReadVariable& request) {
  if (request.number == kEvent) return fmt::format("V{:x}", timeline_.event());
  if (request.number == kJumped) return fmt::format("V{:d}", execution_.has_jumped());
  return std::string{"U"};
}

// Threads.

std::vector<TimelineThread> Session::threads() const {
  return is_released_ ? std::vector<TimelineThread>{} : timeline_.threads();
}

bool Session::exists(RecordedTid thread) const {
  const std::vector<TimelineThread> all = threads();
  return std::ranges::find(all, thread, &TimelineThread::tid) != all.end();
}

// gdb may look at a thread that is gone before it has heard so, and gives up at any error then.
RecordedTid Session::selected_thread() const {
  return selected_ && exists(*selected_) ? *selected_ : timeline_.current_thread();
}

std::string Session::id_of(RecordedTid thread) const {
  return dialect_.thread_id(timeline_.pid(), thread);
}

Reply Session::answer(const request::ListThreads&) {
  execution_.note_threads_listed();
  std::string list;
  for (const TimelineThread& thread : threads()) {
    list.append(list.empty() ? "m" : ",").append(id_of(thread.tid));
  }
  return list.empty() ? "l" : list;
}

Reply Session::answer(const request::CurrentThread&) { return "QC" + id_of(selected_thread()); }

Reply Session::answer(const request::IsThreadAlive& request) {
  if (!request.thread || !exists(*request.thread)) return failed();
  execution_.note_thread_checked(*request.thread);
  return succeeded();
}

Reply Session::answer(const request::SelectThread& request) {
  (request.for_resuming ? selected_to_resume_ : selected_) = request.thread;
  return !request.thread || exists(*request.thread) ? succeeded() : failed();
}

// Looking.

Reply Session::answer(const request::ReadRegisters& request) {
  const RegisterFile file = DREC_TRY(read_register_file(timeline_, selected_thread()));
  if (request.only) {
    return *request.only < count_registers() ? to_hex(file.get(*request.only)) : failed();
  }
  std::string all;
  const std::size_t count = dialect_.xml ? count_registers() : kAssumedRegisters;
  for (std::size_t number = 0; number < count; ++number) all += to_hex(file.get(number));
  return all;
}

Reply Session::answer(const request::WriteRegisters& request) {
  const bool is_written =
      request.only && DREC_TRY(execution_.calls().write_register(selected_thread(), *request.only,
                                                                 bytes_in(request.bytes)));
  return is_written ? succeeded() : fmt::format("E.{}", kRefusal);
}

Reply Session::answer(const request::ReadMemory& request) {
  const Range range{request.range.start, std::min(request.range.size, kMaxTransfer)};
  const Bytes bytes = DREC_TRY(execution_.calls().read_memory(range));
  return bytes.empty() ? failed() : to_hex(bytes);
}

Reply Session::answer(const request::WriteMemory& request) {
  if (DREC_TRY(execution_.calls().write_memory(selected_thread(), request.address,
                                               bytes_in(request.bytes)))) {
    return succeeded();
  }
  // Here gdb would not show a reason in the reply.
  return failure("refused to write to memory, since {}", kRefusal);
}

Reply Session::whole_object(request::ReadObject::Kind kind) {
  using enum request::ReadObject::Kind;
  switch (kind) {
    case kDescription:
      return describe_registers();
    case kAuxiliaryVector:
      return std::string{text_in(timeline_.program().auxiliary_vector)};
    case kProgram:
      return names_.name_of(timeline_.program().path);
    case kThreads:
      execution_.note_threads_listed();
      return describe_threads(timeline_.pid(), threads(), dialect_);
    case kSignalInfo:
      return signal_info(execution_.signal());
    case kLibraries:
      break;
  }
  execution_.note_libraries_told();
  const GuestAddress vdso{auxiliary_value(timeline_.program(), AT_SYSINFO_EHDR)};
  return describe_libraries(DREC_TRY(modules_.list()), vdso, names_);
}

Reply Session::answer(const request::ReadObject& request) {
  const std::string whole = DREC_TRY(whole_object(request.kind));
  const std::string_view rest =
      std::string_view{whole}.substr(std::min(request.offset, whole.size()));
  const std::string_view part = rest.substr(0, std::min(request.size, kMaxTransfer));
  return (part.size() == rest.size() ? 'l' : 'm') + escape(part);
}

Reply Session::answer(const request::WriteSignalInfo& request) {
  if (!timeline_.is_on_excursion()) return failure("refused to write, since {}", kRefusal);
  DREC_TRY(execution_.calls().finish());
  return fmt::format("{:x}", request.size);
}

Reply Session::answer(const request::FindThreadLocal& request) {
  const RecordedTid thread = request.thread.value_or(selected_thread());
  const std::optional<GuestAddress> block =
      DREC_TRY(find_thread_storage(timeline_, modules_, thread, request.link_map));
  return block ? fmt::format("{:x}", block->value() + request.offset) : failed();
}

// Running.

Reply Session::answer(const request::ChangeBreakpoint& request) {
  execution_.breakpoints().change(request);
  return succeeded();
}

Reply Session::answer(const request::ChangeWatchpoint& request) {
  execution_.breakpoints().change(request);
  return succeeded();
}

Reply Session::answer(const request::PassSignals& request) {
  execution_.pass_signals(request);
  return succeeded();
}

Reply Session::answer(const request::WhyStopped&) { return report(execution_.introduce()); }

Reply Session::answer(const request::Resume& request) {
  request::Resume full = request;
  // The older requests, and those for going backwards, name a thread only if it runs alone.
  // Otherwise it is the one that gdb has just looked at.
  if (full.step && !full.thread) {
    full.alone = selected_to_resume_.has_value();
    full.thread =
        selected_to_resume_.value_or(execution_.thread_returned_to().value_or(selected_thread()));
  }
  is_running_ = true;
  check_loader();
  const Result<Stop> stop = [&] {
    const Connection::Busy busy{connection_, Connection::Wait::kForStop};
    return execution_.resume(full);
  }();
  if (stop && !stop->explanation.empty()) print(fmt::format("drec: {}\n", stop->explanation));
  is_running_ = false;
  return report(DREC_TRY(stop));
}

void Session::check_loader() {
  const std::uint32_t execs = timeline_.program().execs;
  if (execution_.has_jumped() || std::exchange(checked_execs_, execs) == execs) return;
  if (modules_.interpreter().empty() || names_.has_opened_loader() || names_.is_loader_local())
    return;
  print(fmt::format(
      "drec: warning: this machine lacks the recorded {}; `set sysroot target:` takes it from the "
      "log\n",
      printable(modules_.interpreter())));
}

Reply Session::report(const Stop& stop) {
  selected_ = stop.thread;
  std::string reply =
      fmt::format("T{:02x}{}thread:{};", raw(stop.signal), stop.reason, id_of(stop.thread));
  // With these, gdb need not ask for all the registers after each step.
  Registers registers = DREC_TRY(timeline_.registers(selected_thread()));
  registers.set_ip(stop.shown_ip.value_or(registers.ip()));
  for (std::size_t number = 0; number < kFrameRegisters; ++number) {
    const std::uint64_t value = general_register(registers, number).value_or(0);
    reply += fmt::format("{:02x}:{};", number, to_hex(bytes_of(value)));
  }
  return reply;
}

}  // namespace drec::gdb
