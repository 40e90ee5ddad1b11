#include "cli/json/json.h"

#include <fmt/compile.h>

#include "cli/json/json_parts.h"
#include "cli/printing/text.h"

namespace drec::cli {

std::string to_line(const Json& value) {
  constexpr int kNoIndent = -1;
  return value.dump(kNoIndent, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + '\n';
}

Json null_if_empty(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json exit_status_of(const std::optional<Ending>& ending) {
  return ending ? Json(ending->exit_status()) : Json();
}

Json json_of(const StackFrame& frame) {
  return {{"function", or_null(frame.function)},
          {"file", or_null(frame.file)},
          {"line", or_null(frame.line)},
          {"module", or_null(frame.module)},
          {"offset", or_null(frame.offset)}};
}

Json json_of(const std::vector<StackFrame>& stack) {
  Json frames = Json::array();
  for (const StackFrame& frame : stack) frames.push_back(json_of(frame));
  return frames;
}

Json json_of(const Difference& difference) {
  Json inputs = Json::array();
  for (const DifferingInput& input : difference.inputs) {
    inputs.push_back({{"kind", input.kind},
                      {"event_a", or_null(input.event_a)},
                      {"event_b", or_null(input.event_b)},
                      {"a", input.a},
                      {"b", input.b}});
  }
  const DifferenceSide& a = difference.a;
  const DifferenceSide& b = difference.b;
  return {{"kind", difference.kind},
          {"event_a", a.event},
          {"event_b", b.event},
          {"pid_a", a.pid},
          {"pid_b", b.pid},
          {"tid_a", a.tid},
          {"tid_b", b.tid},
          {"a", a.text},
          {"b", b.text},
          {"stack", json_of(a.stack)},
          {"stack_b", json_of(b.stack)},
          {"branch", json_of(difference.branch)},
          {"inputs", inputs}};
}

namespace {

using cli::json_of;

Json json_of(const Divergence& divergence) {
  return {{"event", divergence.event},
          {"pid", divergence.pid},
          {"tid", divergence.tid},
          {"kind", divergence.kind},
          {"recorded", divergence.recorded},
          {"replayed", divergence.replayed},
          {"likely_cause", or_null(divergence.likely_cause)},
          {"stack", json_of(divergence.stack)}};
}

// A flat list, since parsers refuse deep nesting.
Json json_of(const std::vector<ProcessInfo>& tree) {
  Json processes = Json::array();
  for (const ProcessInfo& process : tree) {
    const bool killed = process.ending && process.ending->kind == Ending::Kind::kKilled;
    processes.push_back({{"pid", process.pid},
                         {"parent_pid", process.parent ? Json(tree[*process.parent].pid) : Json()},
                         {"parent_index", or_null(process.parent)},
                         {"command", process.command},
                         {"exit_status", exit_status_of(process.ending)},
                         {"signal", killed ? Json(process.ending->code) : Json()},
                         {"threads", process.threads}});
  }
  return processes;
}

Json json_of(const ThreadReport& thread) {
  Json wait;
  if (thread.wait) {
    wait = {{"kind", thread.wait->kind},
            {"on", thread.wait->on},
            {"variable", or_null(thread.wait->variable)},
            {"text", thread.wait->text}};
  }
  return {{"pid", thread.pid},
          {"tid", thread.tid},
          {"wait", wait},
          {"own_frame", or_null(thread.own_frame)},
          {"omitted_frames", thread.omitted_frames},
          {"omitted_at", thread.omitted_frames > 0 ? Json(thread.omitted_at) : Json()},
          {"stack", json_of(thread.stack)}};
}

std::string_view name_of(EventKind kind) {
  switch (kind) {
    case EventKind::kSyscall:
      return "syscall";
    case EventKind::kInstruction:
      return "instruction";
    case EventKind::kSignal:
      return "signal";
    case EventKind::kSwitch:
      return "switch";
    case EventKind::kAllocation:
      return "allocation";
    case EventKind::kExit:
      break;
  }
  return "exit";
}

void append_ascii_string(std::string& lines, std::string_view printable_ascii) {
  lines += '"';
  std::size_t copied = 0;
  for (std::size_t at = 0; at < printable_ascii.size(); ++at) {
    if (printable_ascii[at] != '"' && printable_ascii[at] != '\\') continue;
    lines.append(printable_ascii, copied, at - copied) += '\\';
    copied = at;
  }
  lines.append(printable_ascii, copied);
  lines += '"';
}

const char* name_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::kInvalidArgument:
      return "invalid-argument";
    case ErrorKind::kCommandNotFound:
      return "command-not-found";
    case ErrorKind::kNotExecutable:
      return "not-executable";
    case ErrorKind::kBadLog:
      return "bad-log";
    case ErrorKind::kUnsupportedCpu:
      return "unsupported-cpu";
    case ErrorKind::kFailed:
      break;
  }
  return "failed";
}

}  // namespace

std::string json_line(const Error& error) {
  return to_line({{"error", error.message}, {"kind", name_of(error.kind)}});
}

std::string json_line(const std::filesystem::path& log, const LogInfo& info) {
  return to_line(
      {{"log", log.native()},
       {"format_version", info.format_version},
       {"command", info.command},
       {"directory", info.directory},
       {"cpu",
        {{"model", info.cpu.model}, {"level", info.cpu.level}, {"features", info.cpu.features}}},
       {"exit_status", exit_status_of(info.ending)},
       {"truncation", null_if_empty(info.truncation)},
       {"events", info.events},
       {"fast_path_events", info.fast_path_events},
       {"processes", info.processes},
       {"threads", info.threads},
       {"signals", info.signals},
       {"positions", info.positions},
       {"bytes", {{"events", info.event_bytes}, {"files", info.file_bytes}}},
       {"warnings", info.warnings},
       {"process_tree", json_of(info.process_tree)}});
}

std::string json_line(const std::filesystem::path& log, const Replay& replayed) {
  return to_line({{"log", log.native()},
                  {"verdict", describe_verdict(replayed.verdict)},
                  {"events", replayed.events},
                  {"hashes", replayed.hashes},
                  {"exit_status", exit_status_of(replayed.ending)},
                  {"truncation", null_if_empty(replayed.truncation)},
                  {"divergence", replayed.divergence ? json_of(*replayed.divergence) : Json()}});
}

std::string json_line(const std::filesystem::path& log, const Report& report) {
  Json threads = Json::array();
  for (const ThreadReport& thread : report.threads) threads.push_back(json_of(thread));
  Json events = Json::array();
  for (const Event& event : report.last_events) {
    std::string line;
    append_json_line(line, event);
    events.push_back(Json::parse(line));
  }
  const std::optional<std::uint64_t> address = report.fault_address;
  return to_line({{"log", log.native()},
                  {"exit_status", exit_status_of(report.ending)},
                  {"truncation", null_if_empty(report.truncation)},
                  {"divergence", report.divergence ? json_of(*report.divergence) : Json()},
                  {"cause", report.cause},
                  {"summary", report.summary},
                  {"location", report.location ? json_of(*report.location) : Json()},
                  {"pid", report.lineage.back().pid},
                  {"signal", or_null(report.signal)},
                  {"fault_address", address ? Json(fmt::format("{:#x}", *address)) : Json()},
                  {"lineage", json_of(report.lineage)},
                  {"other_crashes", json_of(report.other_crashes)},
                  {"also_stuck", json_of(report.also_stuck)},
                  {"deadlocks", report.deadlocks},
                  {"output", report.output},
                  {"last_events", events},
                  {"threads", threads}});
}

std::string json_line(const Diff& compared) {
  return to_line({{"first_difference",
                   compared.first_difference ? json_of(*compared.first_difference) : Json()},
                  {"forgiven", compared.forgiven},
                  {"truncation", null_if_empty(compared.truncation)}});
}

std::string json_line(const HashResult& audit) {
  Json distinct = Json::array();
  std::uint64_t runs = 0;
  for (const HashGroup& group : audit.groups) {
    runs += group.count;
    distinct.push_back({{"hash", group.hash},
                        {"count", group.count},
                        {"exit_status", group.ending.exit_status()},
                        {"log", null_if_empty(group.log.native())}});
  }
  return to_line(
      {{"hash", audit.groups.front().hash},
       {"runs", runs},
       {"distinct", distinct},
       {"covers", audit.covers},
       {"plain_programs", audit.plain_programs},
       {"unsteady", audit.unsteady},
       {"first_difference", audit.first_difference ? json_of(*audit.first_difference) : Json()}});
}

std::string json_line(const Checkup& checkup) {
  Json checks = Json::array();
  for (const Checkup::Check& check : checkup.checks) {
    checks.push_back({{"name", check.name},
                      {"ok", check.ok},
                      {"required", check.required},
                      {"tried", check.tried},
                      {"finding", check.finding},
                      {"effect", check.effect},
                      {"remedy", null_if_empty(check.remedy)}});
  }
  return to_line({{"works", checkup.works}, {"checks", checks}});
}

// Written directly: a log holds millions of events, and a Json object allocates for each key.
void append_json_line(std::string& lines, const Event& event) {
  lines += fmt::format(FMT_COMPILE(R"({{"event":{},"pid":{},"tid":{},"kind":"{}","name":)"),
                       event.number, event.pid, event.tid, name_of(event.kind));
  append_ascii_string(lines, event.name);
  lines += R"(,"result":)";
  lines += event.result ? fmt::to_string(*event.result) : "null";
  lines += R"(,"position":)";
  lines += event.position ? fmt::format(R"("{:#x}")", *event.position) : "null";
  if (event.injected) lines += R"(,"injected":true)";
  lines += R"(,"text":)";
  append_ascii_string(lines, event.text);
  lines += "}\n";
}

}  // namespace drec::cli
