#include "hashcheck/compiler/assembly.h"

#include <algorithm>
#include <optional>
#include <unordered_map>
#include <utility>

#include "hashcheck/compiler/line.h"
#include "hashcheck/compiler/x86_64/instructions.h"

namespace drec::compiler {
namespace {

using Kind = Statement::Kind;
using Names = std::unordered_set<std::string_view>;

constexpr std::string_view kUnhashedSection = ".text.drec_unhashed";  // See <drec/own_hash.h>.

bool is_local_label(std::string_view word) { return word.starts_with(".L"); }

// These name places in the code that nothing jumps to.
bool only_describes_code(std::string_view section) {
  return section.starts_with(".debug") || section.starts_with(".note") ||
         is_one_of(section, ".eh_frame", ".stack_sizes", "__patchable_function_entries");
}

class Reader {
 public:
  explicit Reader(Assembly& assembly) : assembly_(assembly) {}

  void read() {
    for (number_ = 0; number_ < assembly_.lines.size(); ++number_) {
      const Line line{assembly_.lines[number_]};
      if (is_one_of(line.comment, "#APP", "# Start of file scope inline assembly")) {
        begin_inline();
      } else if (is_one_of(line.comment, "#NO_APP", "# End of file scope inline assembly")) {
        end_inline();
      } else if (inline_start_) {
        take_inline_line(line);
      } else if (!line.label.empty()) {
        take_label(line.label);
      } else if (line.is_directive()) {
        take_directive(line);
      } else if (!line.is_blank()) {
        take_instruction(line);
      }
    }
    for (Function& function : assembly_.functions) resolve_labels(function);
    const Names early = find_early_functions();
    std::erase_if(assembly_.functions, [&](const Function& function) {
      return early.contains(function.name) || is_branch_thunk(function.name);
    });
  }

 private:
  // Resolvers run before a static program has its thread-local storage, and so do the local
  // functions that they call.
  Names find_early_functions() const {
    if (resolvers_.empty()) return {};
    std::unordered_map<std::string_view, const Function*> by_name;
    for (const Function& function : assembly_.functions) by_name[function.name] = &function;
    Names early = resolvers_;
    for (std::vector<std::string_view> waiting{early.begin(), early.end()}; !waiting.empty();) {
      const auto caller = by_name.find(waiting.back());
      waiting.pop_back();
      if (caller == by_name.end()) continue;
      for (const Statement& statement : caller->second->statements) {
        const auto callee = by_name.find(statement.label);
        if (callee != by_name.end() && !callee->second->is_global &&
            early.insert(callee->first).second) {
          waiting.push_back(callee->first);
        }
      }
    }
    return early;
  }

  bool is_in_code() const { return function_ && code_sections_.contains(section_); }

  void add(Statement statement, std::size_t first_line) {
    statement.line = first_line;
    statement.frame_moves_with_stack = frame_moves_with_stack_;
    function_->statements.push_back(statement);
  }

  void add_code(const Statement& statement, std::size_t first_line) {
    enter_part();
    add(statement, first_line);
    function_->parts.back().end_line = number_ + 1;
    after_last_effect_ = number_ + 1;
  }

  void enter_part() {
    if (!function_->parts.empty() && section_ == part_section_) return;
    if (!function_->parts.empty()) add({Kind::kEndOfPart}, number_);
    function_->parts.push_back({number_, number_});
    part_section_ = section_;
    after_last_effect_ = number_;
  }

  void take_label(std::string_view label) {
    if (!function_ && function_names_.contains(label) && section_ != kUnhashedSection) {
      function_ = Function{label, globals_.contains(label)};
      code_sections_.insert(section_);
      enter_part();
      after_last_effect_ = number_ + 1;
    } else if (is_in_code()) {
      if (!is_local_label(label)) enter_part();
      // Code that falls into the label goes ahead of its alignment.
      add({.kind = Kind::kLabel, .label = label}, after_last_effect_);
      label_lines_[label] = number_;
    }
  }

  void take_instruction(const Line& line) {
    if (contains(line.comment, "[c=")) assembly_.author = Assembly::Author::kGcc;
    if (!is_in_code()) return;
    const std::vector<std::string_view> words = words_in(line.operands);
    note_registers(words, *function_);
    note_registers({&line.operation, 1}, *function_);
    if (line.operation.starts_with('v')) function_->uses_avx = true;
    if (!unit_start_) unit_start_ = number_;
    is_in_tls_call_ |= begins_tls_call(line);

    const Statement statement = classify_instruction(line);
    if (statement.kind != Kind::kJump && statement.kind != Kind::kBranch) note_addresses(words);
    if (statement.kind == Kind::kCall) is_in_tls_call_ = false;
    if (statement.mnemonic.empty() || is_in_tls_call_) return;
    add_code(statement, *std::exchange(unit_start_, std::nullopt));
  }

  void begin_inline() {
    if (inline_start_) return;
    inline_start_ = number_;
    inline_words_.clear();
  }

  void end_inline() {
    if (!inline_start_) return;
    const std::size_t start = *std::exchange(inline_start_, std::nullopt);
    if (!is_in_code()) return;
    note_registers(inline_words_, *function_);
    note_addresses(inline_words_);
    const bool is_opaque =
        may_transfer_control(inline_words_) || std::ranges::any_of(inline_words_, is_local_label);
    function_->has_opaque_code |= is_opaque;
    add_code({is_opaque ? Kind::kOpaque : Kind::kPlain}, start);
  }

  // gcc goes on with its own notes before it closes the stretch.
  void take_inline_line(const Line& line) {
    if (line.operation.starts_with(".cfi_")) take_frame_directive(line);
    if (line.operation == ".loc" || (is_local_label(line.label) && line.operands.empty())) return;
    for (const std::string_view text : {line.operation, line.operands}) {
      std::ranges::copy(words_in(text), std::back_inserter(inline_words_));
    }
  }

  void take_directive(const Line& line) {
    const std::string_view name = line.operation;
    const std::string_view subject = line.first_operand();
    if (contains(line.comment, "-- Begin function")) assembly_.author = Assembly::Author::kClang;
    if (name.starts_with(".cfi_")) {
      take_frame_directive(line);
      if (is_in_code()) after_last_effect_ = number_ + 1;
    } else if (is_one_of(name, ".text", ".data", ".bss", ".section", ".previous")) {
      take_section(line);
    } else if (is_one_of(name, ".long", ".quad", ".uleb128", ".byte")) {
      take_data(line);
    } else if (name == ".type") {
      if (line.operands.ends_with("@function")) function_names_.insert(subject);
      if (line.operands.ends_with("@gnu_indirect_function")) indirect_functions_.insert(subject);
    } else if (name == ".set" && indirect_functions_.contains(subject)) {
      resolvers_.insert(Line{line.operands.substr(subject.size() + 1)}.operation);
    } else if (is_one_of(name, ".globl", ".weak")) {
      globals_.insert(subject);
    } else if (name == ".size" && function_ && subject == function_->name) {
      add({Kind::kEndOfPart}, number_);
      assembly_.functions.push_back(*std::exchange(function_, std::nullopt));
    } else if (name == ".file" && subject.starts_with('"') && assembly_.source_name.empty()) {
      assembly_.source_name = subject.substr(subject.find_last_of("/\"", subject.size() - 2) + 1);
    } else if (name == ".intel_syntax") {
      assembly_.has_intel_syntax = true;
    }
  }

  void take_section(const Line& line) {
    const std::string_view name = line.operation == ".previous"  ? previous_section_
                                  : line.operation == ".section" ? line.first_operand()
                                                                 : line.operation;
    previous_section_ = std::exchange(section_, name);
    if (name == ".text" || contains(line.operands, ",\"ax")) code_sections_.insert(name);
  }

  void take_frame_directive(const Line& line) {
    const std::string_view name = line.operation;
    if (is_one_of(name, ".cfi_startproc", ".cfi_endproc")) {
      frame_moves_with_stack_ = name == ".cfi_startproc";
    } else if (is_one_of(name, ".cfi_def_cfa", ".cfi_def_cfa_register")) {
      frame_moves_with_stack_ = is_stack_pointer(line.first_operand());
    } else if (name == ".cfi_escape" && is_one_of(line.first_operand(), "0xf", "0x0f")) {
      frame_moves_with_stack_ = false;  // DW_CFA_def_cfa_expression
    } else if (name == ".cfi_remember_state") {
      remembered_frames_.push_back(frame_moves_with_stack_);
    } else if (name == ".cfi_restore_state" && !remembered_frames_.empty()) {
      frame_moves_with_stack_ = remembered_frames_.back();
      remembered_frames_.pop_back();
    }
  }

  void take_data(const Line& line) {
    if (only_describes_code(section_)) return;
    const std::vector<std::string_view> words = words_in(line.operands);
    if (!section_.starts_with(".gcc_except_table")) {
      note_addresses(words);
      return;
    }
    // A call site is START-FUNCTION, END-START, and then PAD-FUNCTION or 0.
    const bool is_difference = words.size() == 2;
    if (is_difference && follows_length_) assembly_.landing_pads.insert(words[0]);
    follows_length_ = is_difference && !follows_length_ && words[1] == last_minuend_;
    last_minuend_ = is_difference ? words[0] : "";
  }

  void note_addresses(const std::vector<std::string_view>& words) {
    for (const std::string_view word : words) {
      if (is_local_label(word)) assembly_.address_taken.insert(word);
    }
  }

  // Keeps the labels that control reaches, and settles which jumps leave the function.
  void resolve_labels(Function& function) {
    Names own;
    Names jumped_to;
    for (const Statement& statement : function.statements) {
      if (statement.kind == Kind::kLabel) own.insert(statement.label);
      if (statement.kind >= Kind::kBranch) jumped_to.insert(statement.label);
    }
    std::erase_if(function.statements, [&](const Statement& statement) {
      return statement.kind == Kind::kLabel && !jumped_to.contains(statement.label) &&
             !assembly_.address_taken.contains(statement.label) &&
             !assembly_.landing_pads.contains(statement.label);
    });
    const bool has_computed_targets = std::ranges::any_of(
        own, [&](std::string_view label) { return assembly_.address_taken.contains(label); });

    std::size_t earliest = 0;
    for (Statement& statement : function.statements) {
      statement.line = std::max(statement.line, earliest);
      const bool stays = own.contains(statement.label);
      if (statement.kind == Kind::kLabel) earliest = label_lines_[statement.label] + 1;
      if (statement.kind == Kind::kComputedJump && stays) statement.kind = Kind::kJump;
      if (statement.kind == Kind::kBranch && !stays) statement.kind = Kind::kBranchOut;
      if ((statement.kind == Kind::kJump && !stays) ||
          (statement.kind == Kind::kComputedJump && !has_computed_targets)) {
        statement.kind = Kind::kLeave;
      }
    }
  }

  Assembly& assembly_;
  std::size_t number_ = 0;
  Names function_names_, globals_, indirect_functions_, resolvers_;
  std::unordered_map<std::string_view, std::size_t> label_lines_;

  std::string_view section_ = ".text", previous_section_, part_section_;
  Names code_sections_{".text"};

  std::optional<Function> function_;
  std::size_t after_last_effect_ = 0;
  std::optional<std::size_t> unit_start_;  // Of the lines that must stay together.
  bool is_in_tls_call_ = false;
  std::optional<std::size_t> inline_start_;
  std::vector<std::string_view> inline_words_;
  bool frame_moves_with_stack_ = false;
  std::vector<bool> remembered_frames_;

  std::string_view last_minuend_;
  bool follows_length_ = false;
};

}  // namespace

Assembly read_assembly(std::string_view text) {
  Assembly assembly;
  while (!text.empty()) {
    const std::string_view line = assembly.lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  Reader{assembly}.read();
  return assembly;
}

}  // namespace drec::compiler
