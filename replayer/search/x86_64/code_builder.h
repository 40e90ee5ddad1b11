// Machine code with labels, on top of Zydis's encoder.
#pragma once

#include <Zydis/Zydis.h>

#include <initializer_list>
#include <optional>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"

namespace drec {

class CodeBuilder {
 public:
  enum class Label : std::size_t {};
  // As in the low bits of a conditional jump's opcode.
  enum class Condition : std::uint8_t { kEqual = 4, kNotEqual = 5, kNotAbove = 6 };

  static ZydisEncoderOperand reg(ZydisRegister name);
  static ZydisEncoderOperand number(std::uint64_t value);
  static ZydisEncoderOperand at(GuestAddress address, std::uint16_t size = 8);

  explicit CodeBuilder(GuestAddress origin) : origin_(origin) {}

  GuestAddress here() const { return origin_ + code_.size(); }

  void add(ZydisMnemonic mnemonic, std::initializer_list<ZydisEncoderOperand> operands = {});
  void copy(ByteView bytes) { code_.insert(code_.end(), bytes.begin(), bytes.end()); }

  Label new_label();
  void place(Label label) { labels_[static_cast<std::size_t>(label)] = here(); }
  void jump(Label label);
  void branch(Condition condition, Label label);
  // At any distance.
  void jump(GuestAddress target);

  // Nothing, if an instruction could not be encoded.
  std::optional<Bytes> finish();

 private:
  void refer_to(Label label);

  GuestAddress origin_;
  Bytes code_;
  std::vector<GuestAddress> labels_;
  std::vector<std::pair<std::size_t, Label>> references_;  // With the offset behind each.
  bool failed_ = false;
};

}  // namespace drec
