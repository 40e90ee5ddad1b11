#include "replayer/blocks/x86_64/site_stubs.h"

#include <algorithm>

#include "base/ids.h"
#include "replayer/search/x86_64/code_builder.h"
#include "tracer/control/code/x86_64/instruction.h"
#include "tracer/control/x86_64/instructions.h"

extern "C" const std::uint8_t drec_trace_routine[], drec_trace_routine_end[];

namespace drec {
namespace {

constexpr std::uint64_t kMostStubBytes = 64;

ByteView routine() { return {drec_trace_routine, drec_trace_routine_end}; }

// From the switch of stacks to the push of the tally. It is the same for all sites of a part.
Bytes make_opening(GuestAddress state, TallyRegister tally) {
  using Code = CodeBuilder;
  Code code{GuestAddress{}};
  code.add(ZYDIS_MNEMONIC_MOV, {Code::at(state), Code::reg(ZYDIS_REGISTER_RSP)});
  code.add(ZYDIS_MNEMONIC_MOV, {Code::reg(ZYDIS_REGISTER_ESP), Code::number(state.value())});
  code.add(ZYDIS_MNEMONIC_PUSH, {Code::reg(ZYDIS_REGISTER_R11)});
  if (tally < TallyRegister::kScratch) {
    const auto vector = static_cast<ZydisRegister>(ZYDIS_REGISTER_XMM0 + raw(tally));
    code.add(ZYDIS_MNEMONIC_MOVQ, {Code::at(state - sizeof(std::uint64_t)), Code::reg(vector)});
  }
  return code.finish().value();
}

// The only operand of a site's that depends on its place ends the instruction.
bool copy_displaced(const CodeInstruction& instruction, ByteView bytes, CodeBuilder& code) {
  if (!instruction.operand_target) {
    code.copy(bytes);
    return true;
  }
  const auto distance =
      static_cast<std::int64_t>(*instruction.operand_target - (code.here() + bytes.size()).value());
  code.copy(bytes.first(bytes.size() - sizeof(std::int32_t)));
  code.copy(bytes_of(static_cast<std::int32_t>(distance)));
  return distance == static_cast<std::int32_t>(distance);
}

}  // namespace

std::uint64_t stub_bytes_for(const CodeModule& module) {
  std::uint64_t size = routine().size();
  for (const CodePart& part : module.parts) size += part.sites.size() * kMostStubBytes;
  return size;
}

std::optional<Bytes> make_stubs(const CodeModule& module, std::uint32_t first_site,
                                GuestAddress origin, GuestAddress state, MutableByteView text) {
  constexpr std::uint8_t kPush = 0x68, kCall = 0xe8;
  CodeBuilder closing{GuestAddress{}};
  closing.add(ZYDIS_MNEMONIC_MOV, {CodeBuilder::reg(ZYDIS_REGISTER_RSP), CodeBuilder::at(state)});
  const Bytes back_to_guest_stack = closing.finish().value();

  CodeBuilder code{origin};
  code.copy(routine());
  std::uint32_t number = first_site;
  for (const CodePart& part : module.parts) {
    const Bytes opening = make_opening(state, part.tally);
    for (const GuestAddress site : part.sites) {
      const MutableByteView rest = text.subspan(site - module.range().start);
      const std::optional<CodeInstruction> first = decode_plausible(rest, site.value());
      if (!first || first->size < kJumpSize || first->kind != CodeInstruction::Kind::kOrdinary ||
          !within_reach(site, code.here())) {
        return std::nullopt;
      }
      const auto to_stub = jump(site, code.here());
      code.copy(opening);
      code.copy(bytes_of(kPush));
      code.copy(bytes_of(number++));
      code.copy(bytes_of(kCall));
      code.copy(bytes_of(static_cast<std::uint32_t>(origin - (code.here() + sizeof number))));
      code.copy(back_to_guest_stack);
      if (!copy_displaced(*first, rest.first(first->size), code)) return std::nullopt;
      code.jump(site + first->size);
      std::ranges::copy(to_stub, rest.begin());
    }
  }
  return code.finish();
}

}  // namespace drec
