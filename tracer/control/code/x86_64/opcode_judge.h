// Decides whether bytes that look like an opcode are one, and not data or part of an operand.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "tracer/control/code/code_map.h"
#include "tracer/control/code/file_reader.h"

namespace drec {

class OpcodeJudge {
 public:
  // Borrows both. `size` is how much code the opcodes come from; the work stays in proportion.
  OpcodeJudge(FileReader& file, CodeMap& map, std::uint64_t size);

  // Where the instruction starts whose opcode is at `offset`.
  std::optional<std::uint64_t> instruction_start(std::uint64_t offset);
  // Asks for more evidence than that, since two bytes are easily an accident.
  bool is_real_cpuid(std::uint64_t offset);

  // The file has more lookalikes than any real one. Every further answer is no.
  bool has_given_up() const { return allowance_ < 0; }

 private:
  enum class Evidence { kBoundaries, kLeafSelection };

  std::optional<std::uint64_t> judge(std::uint64_t offset, Evidence needed);
  void follow_branches(CodeRange function);
  std::optional<std::uint64_t> judge_by_surroundings(const Stretch& stretch, std::uint64_t offset,
                                                     Evidence needed);

  FileReader& file_;
  CodeMap& map_;
  std::int64_t allowance_;  // In bytes to decode.
  CodeRange followed_;
  std::vector<std::uint8_t> roles_;  // Of each byte of `followed_`.
};

}  // namespace drec
