#include "replayer/gdb/requests.h"

#include <algorithm>
#include <utility>

#include "replayer/gdb/fields.h"

namespace drec::gdb {
namespace {

using namespace request;

Request unsupported(Fields& fields) {
  fields.text();
  return Fixed{""};
}

Request negotiate(Fields& fields) {
  Negotiate request;
  for (fields.skip(":"); fields.has_more(); fields.skip(";")) {
    request.features.emplace_back(fields.text(";"));
  }
  return request;
}

Request read_object(Fields& fields) {
  using Kind = ReadObject::Kind;
  constexpr std::pair<std::string_view, Kind> kObjects[] = {
      {"features:read:", Kind::kDescription}, {"auxv:read:", Kind::kAuxiliaryVector},
      {"exec-file:read:", Kind::kProgram},    {"libraries-svr4:read:", Kind::kLibraries},
      {"threads:read:", Kind::kThreads},      {"siginfo:read:", Kind::kSignalInfo}};
  for (const auto& [name, kind] : kObjects) {
    if (!fields.skip(name)) continue;
    const std::string_view annex = fields.text(":");
    fields.require(kind != Kind::kDescription || annex == "target.xml");
    fields.expect(":");
    return ReadObject{kind, fields.number_before(","), fields.number()};
  }
  if (!fields.skip("siginfo:write::")) return unsupported(fields);
  fields.number_before(":");
  return WriteSignalInfo{fields.binary_bytes().size()};
}

template <bool kIsBinary>
Request write_memory(Fields& fields) {
  const Range range = fields.range();
  fields.expect(":");
  std::string bytes = kIsBinary ? fields.binary_bytes() : fields.hex_bytes();
  fields.require(bytes.size() == range.size);
  return WriteMemory{range.start, std::move(bytes)};
}

Request find_thread_local(Fields& fields) {
  const ThreadChoice thread = fields.thread();
  fields.expect(",");
  return FindThreadLocal{thread, fields.number_before(","), GuestAddress{fields.number()}};
}

template <bool kInsert>
Request change_point(Fields& fields) {
  enum Type : std::uint64_t { kSoftware, kHardware, kWrite, kRead, kAccess };
  const std::uint64_t type = fields.number_before(",");
  if (type > kAccess) return unsupported(fields);
  const Range range = fields.range();
  if (type >= kWrite) {
    fields.require(!range.empty());
    return ChangeWatchpoint{kInsert, type != kWrite, type != kRead, range};
  }
  ChangeBreakpoint request{kInsert, type == kHardware, range.start};
  while (fields.has_more()) {
    fields.skip(";");
    fields.expect("X");
    const std::uint64_t size = fields.number_before(",");
    fields.require(request.conditions.emplace_back(fields.hex_bytes(";X")).size() == size);
  }
  return request;
}

Request pass_signals(Fields& fields) {
  PassSignals request;
  for (; fields.has_more(); fields.skip(";")) request.numbers.push_back(fields.number());
  return request;
}

Resume resume_action(Fields& fields) {
  Resume action{.step = true};
  if (fields.skip("c")) {
    action.step = false;
  } else if (fields.skip("C")) {
    action.step = false;
    fields.number();
  } else if (fields.skip("S")) {
    fields.number();
  } else if (fields.skip("r")) {
    const GuestAddress start{fields.number_before(",")};
    action.within = Range::between(start, GuestAddress{fields.number()});
  } else {
    fields.expect("s");
  }
  if (fields.skip(":")) action.thread = fields.thread();
  return action;
}

// The log decides which thread runs, so of several actions only the first step matters.
Request resume_actions(Fields& fields) {
  Resume request = resume_action(fields);
  request.alone = request.thread && !fields.has_more();
  while (fields.skip(";")) {
    const Resume action = resume_action(fields);
    if (!request.step && action.step) request = action;
  }
  return request;
}

template <bool kStep>
Request resume_with_signal(Fields& fields) {
  fields.number();
  return Resume{.step = kStep};
}

Request open_file(Fields& fields) {
  OpenFile request{fields.hex_bytes(",")};
  fields.expect(",");
  request.read_only = fields.number_before(",") == 0;
  fields.number();
  return request;
}

Request read_file(Fields& fields) {
  return ReadFile{fields.number_before(","), fields.number_before(","), fields.number()};
}

template <typename T>
Request plain(Fields&) {
  return T{};
}

template <typename T>
Request ignoring_the_rest(Fields& fields) {
  fields.text();
  return T{};
}

struct Syntax {
  std::string_view start;
  Request (*parse)(Fields& rest);
  bool is_whole = false;  // Longer payloads that start so are other requests.
};

// clang-format off
constexpr Syntax kSyntaxes[] = {
    {"qSupported",      negotiate},
    {"QStartNoAckMode", plain<StopAcknowledging>},
    {"vRun;",           ignoring_the_rest<Restart>},
    {"vKill;",          ignoring_the_rest<Release>},
    {"D",               ignoring_the_rest<Release>},
    {"k",               [](Fields&) -> Request { return Release{true}; }},
    {"qRcmd,",          [](Fields& f) -> Request { return Monitor{f.hex_bytes()}; }},
    {"qTfV",            [](Fields&) -> Request { return ListVariables{true}; }},
    {"qTsV",            plain<ListVariables>},
    {"qTV:",            [](Fields& f) -> Request { return ReadVariable{f.number()}; }},

    {"qfThreadInfo",    plain<ListThreads>},
    {"qC",              plain<CurrentThread>, true},
    {"T",               [](Fields& f) -> Request { return IsThreadAlive{f.thread()}; }},
    {"Hg",              [](Fields& f) -> Request { return SelectThread{false, f.thread()}; }},
    {"Hc",              [](Fields& f) -> Request { return SelectThread{true, f.thread()}; }},
    {"H",               plain<Malformed>},

    {"g",               plain<ReadRegisters>},
    {"p",               [](Fields& f) -> Request { return ReadRegisters{f.number()}; }},
    {"G",               [](Fields& f) -> Request { return WriteRegisters{{}, f.hex_bytes()}; }},
    {"P",               [](Fields& f) -> Request {
                          return WriteRegisters{f.number_before("="), f.hex_bytes()}; }},
    {"m",               [](Fields& f) -> Request { return ReadMemory{f.range()}; }},
    {"M",               write_memory<false>},
    {"X",               write_memory<true>},
    {"qXfer:",          read_object},
    {"qGetTLSAddr:",    find_thread_local},

    {"Z",               change_point<true>},
    {"z",               change_point<false>},
    {"QPassSignals:",   pass_signals},
    {"?",               plain<WhyStopped>},
    {"vCont;",          resume_actions},
    {"c",               plain<Resume>},
    {"s",               [](Fields&) -> Request { return Resume{.step = true}; }},
    {"C",               resume_with_signal<false>},
    {"S",               resume_with_signal<true>},
    {"bc",              [](Fields&) -> Request { return Resume{.backwards = true}; }},
    {"bs",              [](Fields&) -> Request { return Resume{.backwards = true, .step = true}; }},

    {"vFile:open:",     open_file},
    {"vFile:pread:",    read_file},
    {"vFile:fstat:",    [](Fields& f) -> Request { return DescribeFile{f.number()}; }},
    {"vFile:close:",    [](Fields& f) -> Request { return CloseFile{f.number()}; }},
};

constexpr std::pair<std::string_view, std::string_view> kFixedAnswers[] = {
    {"!",            "OK"},               // `run` may start over.
    {"vCont?",       "vCont;c;C;s;S;r"},
    {"qAttached",    "0"},
    {"qsThreadInfo", "l"},
    {"qTStatus",     "T0"},               // No trace runs. Without this gdb lists no variables.
};
// clang-format on

}  // namespace

Request parse_request(std::string_view payload) {
  const std::string_view name = payload.substr(0, payload.find(':'));
  for (const auto& [question, answer] : kFixedAnswers) {
    if (name == question) return Fixed{answer};
  }
  const auto* syntax = std::ranges::find_if(kSyntaxes, [&](const Syntax& each) {
    return each.is_whole ? payload == each.start : payload.starts_with(each.start);
  });
  if (syntax == std::end(kSyntaxes)) return Fixed{""};
  Fields fields{payload.substr(syntax->start.size())};
  Request request = syntax->parse(fields);
  if (!fields.was_well_formed()) return Malformed{};
  return request;
}

}  // namespace drec::gdb
