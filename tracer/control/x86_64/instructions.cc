#include "tracer/control/x86_64/instructions.h"

#include <initializer_list>

#include "preload/shared_state.h"

namespace drec {
namespace {

class Assembler {
 public:
  explicit Assembler(GuestAddress origin) : origin_(origin) {}

  Assembler& copy(ByteView bytes) {
    for (const std::uint8_t byte : bytes) code_.push_back(byte);
    return *this;
  }
  Assembler& emit(std::initializer_list<std::uint8_t> bytes) { return copy(bytes); }
  Assembler& word(std::uint64_t value) { return copy(bytes_of(static_cast<std::uint32_t>(value))); }
  // The last operand of an instruction, which counts from that instruction's end.
  Assembler& relative(GuestAddress target) { return word(target - (origin_ + code_.size() + 4)); }
  Assembler& jump_to(GuestAddress target) { return emit({0xe9}).relative(target); }

  Bytes finish() { return std::move(code_); }

 private:
  GuestAddress origin_;
  Bytes code_;
};

}  // namespace

Bytes call_instruction() { return {0x0f, 0x05}; }

Bytes jump(GuestAddress from, GuestAddress to) { return Assembler{from}.jump_to(to).finish(); }

Bytes padded_jump(GuestAddress from, GuestAddress to, std::size_t size) {
  constexpr std::uint8_t kNop = 0x90;  // Never run, but a disassembler stays in step.
  Bytes code = jump(from, to);
  code.resize(size, kNop);
  return code;
}

Bytes short_jump(GuestAddress from, GuestAddress to) {
  return {0xeb, static_cast<std::uint8_t>(to - (from + 2))};
}

Bytes call_stub(GuestAddress stub, ByteView displaced, GuestAddress return_address) {
  Assembler code{stub};
  code.copy(displaced);
  code.emit({0x48, 0x8d, 0x0d}).relative(return_address);  // lea return_address(%rip), %rcx
  code.emit({0x41, 0xbb}).word(kRuntimeEntry.value());     // mov $entry, %r11d
  code.emit({0x41, 0xff, 0xe3});                           // jmp *%r11
  return code.finish();
}

Bytes resolver_stub(GuestAddress stub, ByteView restore, GuestAddress return_address) {
  Assembler code{stub};
  code.copy(restore);
  code.emit({0x48, 0x8d, 0x7c, 0x24, 0x40});  // lea 0x40(%rsp), %rdi
  code.emit({0x48, 0x89, 0xd9});              // mov %rbx, %rcx
  code.emit({0x48, 0x29, 0xf9});              // sub %rdi, %rcx
  code.emit({0x31, 0xc0});                    // xor %eax, %eax
  code.emit({0xf3, 0xaa});                    // rep stosb
  code.emit({0x48, 0x89, 0x44, 0x24, 0xf8});  // mov %rax, -8(%rsp)
  return code.jump_to(return_address).finish();
}

}  // namespace drec
