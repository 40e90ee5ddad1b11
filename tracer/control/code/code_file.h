// The static analysis of a mapped ELF file: where its code can be patched.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/bytes.h"
#include "base/descriptor.h"
#include "tracer/control/code/named_functions.h"
#include "tracer/control/code/race_sites.h"

namespace drec {

// Speaks in file offsets. A wrong answer would corrupt the guest, so whatever is in doubt, damaged
// or unreadable is not found. The file is read and never mapped: it may shrink meanwhile.
class CodeFile {
 public:
  // Borrows `file`. Nothing unless it is a 64-bit x86-64 executable or library.
  static std::optional<CodeFile> open(const Descriptor& file);
  CodeFile(CodeFile&& other) noexcept;
  CodeFile& operator=(CodeFile&& other) noexcept;
  ~CodeFile();

  struct Findings {
    // The opcodes of these instructions.
    std::vector<std::uint64_t> cpuid;
    std::vector<std::uint64_t> xgetbv;
    // The 5-byte instructions by which glibc's lazy binding restores the vector registers. After
    // one, [rsp+0x40, rbx), rax, rcx, rdi and the flags are dead.
    std::vector<std::uint64_t> resolver_restores;
  };
  // Searches the code in this part of the file. Offsets ascend.
  Findings scan(std::uint64_t offset, std::uint64_t size);

  struct DisplacedInstruction {
    std::uint64_t offset;
    Bytes bytes;
  };
  // The instruction before a syscall instruction that the guest executed, if a 5-byte jump can
  // replace it: a copy does the same at any address, and touches no memory but the stack.
  std::optional<DisplacedInstruction> instruction_before_call(std::uint64_t syscall_offset);

  // The 5-byte slots of dead padding that a short jump in place of the syscall instruction reaches,
  // nearest first. Two slots, whichever calls they were found for, are the same or disjoint.
  std::vector<std::uint64_t> padding_near_call(std::uint64_t syscall_offset);

  std::vector<NamedFunction> find_functions(std::span<const std::string_view> names) const;

  // The starts of the next `most` functions, from the one that holds `offset` on.
  std::vector<std::uint64_t> functions_from(std::uint64_t offset, std::size_t most);

  // Of the function that holds this byte.
  std::vector<RaceSite> race_sites_around(std::uint64_t offset);

  // Short at the end of the file.
  Bytes read(std::uint64_t offset, std::size_t size);

  // The rdrand, rdseed, rdpid and xbegin instructions in this part of the file. Offsets ascend.
  std::vector<std::uint64_t> find_unrecordable(std::uint64_t offset, std::uint64_t size);

 private:
  struct Parts;
  explicit CodeFile(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace drec
