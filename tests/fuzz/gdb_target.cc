// Takes a debugger's bytes through framing and requests, down to a condition's machine code.
#include "base/overloaded.h"
#include "replayer/gdb/condition.h"
#include "replayer/gdb/packets.h"
#include "replayer/gdb/requests.h"
#include "replayer/gdb/x86_64/condition_filter.h"
#include "replayer/gdb/x86_64/register_file.h"
#include "tests/fuzz/targets.h"
#include "tests/gdb/stage.h"

namespace drec::fuzz {
namespace {

using gdb::Condition;
using gdb::Stage;
namespace request = gdb::request;

bool divides(const Condition::Step& step) {
  return step.operation >= Condition::Operation::kDivideSigned &&
         step.operation <= Condition::Operation::kRemainder;
}

bool suits_stage(const Condition::Step& step) {
  return step.operation != Condition::Operation::kRegister || Stage::sets_register(step.operand);
}

void check_condition(std::string_view bytecode) {
  const std::optional<Condition> condition = Condition::parse(bytecode);
  if (!condition) return;
  static const Stage stage;
  Registers registers{};
  registers.rax = 1;
  registers.rcx = UINT64_MAX;
  registers.rdx = std::uint64_t{1} << 63;
  registers.rsi = 37;
  registers.rdi = Stage::kData.start.value() + 0x7e;
  const std::optional<std::uint64_t> word = condition->evaluate(registers, stage);
  const Bytes filter = gdb::compile_filter({&*condition, 1});
  if (!word || filter.empty() || filter.size() > Stage::kMaxFilter ||
      !std::ranges::all_of(condition->steps, suits_stage)) {
    return;
  }
  if (stage.lets_by(filter, registers)) {
    require(*word == 0, "a filter stops where its condition holds");
  } else {
    require(*word != 0 || std::ranges::any_of(condition->steps, divides),
            "a filter is in doubt only about a division");
  }
}

void check_range(Range range) { require(range.start <= range.end(), "no range wraps around"); }

void check_register(std::uint64_t number, std::string_view bytes) {
  gdb::RegisterFile file;
  const std::size_t size = file.get(number).size();
  require(file.set(number, bytes_in(bytes)) == (size > 0 && size == bytes.size()),
          "a register takes a value of its own size alone");
  require(file.get(number).size() == size, "a register keeps its size");
}

bool check_request(std::string_view payload) {
  const gdb::Request parsed = gdb::parse_request(payload);
  std::visit(Overloaded{
                 [](const request::ReadMemory& read) { check_range(read.range); },
                 [](const request::WriteMemory& write) {
                   check_range({write.address, write.bytes.size()});
                 },
                 [](const request::ChangeWatchpoint& watch) {
                   check_range(watch.range);
                   require(!watch.range.empty(), "a watchpoint watches something");
                 },
                 [](const request::Resume& resume) {
                   check_range(resume.within);
                   require(!resume.thread || raw(*resume.thread) > 0, "a thread's id is positive");
                 },
                 [](const request::WriteRegisters& write) {
                   if (write.only) check_register(*write.only, write.bytes);
                 },
                 [](const request::ChangeBreakpoint& change) {
                   std::ranges::for_each(change.conditions, check_condition);
                 },
                 [](const auto&) {},
             },
             parsed);
  return !std::holds_alternative<request::Malformed>(parsed) &&
         !std::holds_alternative<request::Fixed>(parsed);
}

}  // namespace

bool try_gdb(ByteView input) {
  const std::string_view text = text_in(input);
  gdb::PacketParser parser;
  bool is_understood = false;
  for (std::size_t end = 0; end < text.size(); ++end) {
    const std::optional<gdb::Input> arrived = parser.take(text[end]);
    if (!arrived) continue;
    if (arrived->kind != gdb::Input::Kind::kPacket && arrived->kind != gdb::Input::Kind::kCorrupt) {
      continue;
    }
    // Few mutations keep a checksum right, so the payload counts either way.
    const std::size_t start = text.rfind('$', end) + 1;
    const std::string_view payload = text.substr(start, end - 2 - start);
    require(arrived->kind == gdb::Input::Kind::kCorrupt || arrived->payload == payload,
            "a packet holds what was sent");
    is_understood |= check_request(payload);
  }
  require(gdb::unescape(gdb::escape(text)) == text, "escaping can be undone");
  // In a packet, bytecode is in hex and behind its length, which makes it slow to explore.
  check_condition(text);
  return is_understood;
}

}  // namespace drec::fuzz
