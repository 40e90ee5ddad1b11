// What an instruction does to the flow of control, judged by its text in either syntax.
#pragma once

#include <span>
#include <string_view>

#include "hashcheck/compiler/function.h"
#include "hashcheck/compiler/line.h"

namespace drec::compiler {

bool is_prefix(std::string_view operation);

// The linker rewrites such an instruction together with all up to the next call.
bool begins_tls_call(const Line& line);

// A jump counts as one within the function unless the compiler's comment says otherwise.
Statement classify_instruction(const Line& line);

// For the words of inline assembly.
bool may_transfer_control(std::span<const std::string_view> words);

void note_registers(std::span<const std::string_view> words, Function& function);

// The register's number in call frame information.
inline bool is_stack_pointer(std::string_view name) { return is_one_of(name, "7", "%rsp", "rsp"); }

// Some of what clang writes suits only its own assembler.
std::string_view for_gnu_assembler(std::string_view line);

// Whether code ahead of this statement of a function may change the flags. In doubt it may not.
bool are_flags_free(const Statement& before);

// It stands in for a jump or a return, and may get its target in any register.
bool is_branch_thunk(std::string_view function);

}  // namespace drec::compiler
