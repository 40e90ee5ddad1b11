#include "logformat/describe_event.h"

#include <fmt/core.h>
#include <sys/syscall.h>

#include "base/text.h"
#include "syscalls/describe.h"

namespace drec {
namespace {

KnownBytes known_bytes(const Piece& piece) {
  std::string_view bytes{reinterpret_cast<const char*>(piece.bytes), piece.range.size};
  if (piece.kind == PieceKind::kText && bytes.ends_with('\0')) bytes.remove_suffix(1);
  return {piece.range.start, bytes};
}

}  // namespace

std::string describe(const DecodedCall& call) {
  std::vector<KnownBytes> known;
  for (const Piece& piece : call.inputs) {
    if (piece.kind == PieceKind::kText) known.push_back(known_bytes(piece));
  }
  for (const Piece& piece : call.writes) known.push_back(known_bytes(piece));
  const Call& made = call.head.call;
  return describe_call(made, known) + " = " +
         (has_result(made) ? describe_result(made, call.outcome.result) : "?");
}

std::string describe(const item::Instruction& instruction) {
  using Kind = item::Instruction::Kind;
  if (instruction.kind == Kind::kCpuid) {
    return fmt::format("cpuid({:#x}, {}) = {{eax={:#x}, ebx={:#x}, ecx={:#x}, edx={:#x}}}",
                       instruction.leaf, instruction.subleaf, instruction.eax, instruction.ebx,
                       instruction.ecx, instruction.edx);
  }
  const std::uint64_t value = std::uint64_t{instruction.edx} << 32 | instruction.eax;
  if (instruction.kind == Kind::kXgetbv) return fmt::format("xgetbv = {:#x}", value);
  if (instruction.kind == Kind::kRdtsc) return fmt::format("rdtsc = {}", value);
  return fmt::format("rdtscp = {} {{ecx={:#x}}}", value, instruction.ecx);
}

std::string describe(const item::Signal& signal) {
  return fmt::format("--- {} {{code={}, address={:#x}}} ---", signal_name(signal.number),
                     signal.code, signal.address.value());
}

std::string describe(const item::Exit& exit) {
  if (exit.killed) return fmt::format("+++ killed by {} +++", signal_name(exit.code));
  return fmt::format("+++ exited with {} +++", exit.code);
}

std::string describe(const item::Switch& turn) {
  return fmt::format("--- switch to thread {} ---", raw(turn.tid));
}

Ending ending_of(const item::Exit& exit) {
  return {exit.killed ? Ending::Kind::kKilled : Ending::Kind::kExited, exit.code};
}

const char* instruction_name(item::Instruction::Kind kind) {
  using Kind = item::Instruction::Kind;
  if (kind == Kind::kCpuid) return "cpuid";
  if (kind == Kind::kXgetbv) return "xgetbv";
  return kind == Kind::kRdtsc ? "rdtsc" : "rdtscp";
}

bool has_result(const Call& call) {
  return call.number != SYS_exit && call.number != SYS_exit_group;
}

}  // namespace drec
