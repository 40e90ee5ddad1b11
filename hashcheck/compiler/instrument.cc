#include "drec/detail/instrument.h"

#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <map>

#include "base/ids.h"
#include "hashcheck/compiler/assembly.h"
#include "hashcheck/compiler/flow_graph.h"
#include "hashcheck/compiler/sites.h"
#include "hashcheck/compiler/x86_64/instructions.h"
#include "hashcheck/compiler/x86_64/site_code.h"

namespace drec {
namespace {

using namespace compiler;

std::uint64_t hash_of(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

// Tells apart the local functions of files, even of two with one name.
std::uint64_t identify_file(const Assembly& assembly) {
  const auto global = std::ranges::find_if(assembly.functions, &Function::is_global);
  return hash_of(global == assembly.functions.end() ? "" : global->name,
                 hash_of(assembly.source_name, 0));
}

class Instrumenter {
 public:
  Instrumenter(const Assembly& assembly, const InstrumentOptions& options)
      : assembly_(assembly),
        kind_(options.hash == HashKind::kPath ? SlotKind::kPath : SlotKind::kEdges),
        is_for_library_(options.for_library),
        file_identity_(identify_file(assembly)) {}

  void instrument(const Function& function) {
    const SiteSetting setting{kind_, is_for_library_,
                              choose_tally_register(function, assembly_.author), function.uses_avx};
    const std::vector<Site> sites =
        choose_sites(find_blocks(function, assembly_),
                     {.has_tally_register = setting.tally != TallyRegister::kNone,
                      .order_counts = kind_ == SlotKind::kPath});
    std::uint64_t identity = hash_of(function.name, function.is_global ? 0 : file_identity_);
    auto site = sites.begin();
    for (const Part& part : function.parts) {
      const std::string start = place_label(part.first_line);
      std::vector<std::string> labels{start};
      const auto part_identity = static_cast<std::uint32_t>(identity = hash_of("", identity));
      for (; site != sites.end() && site->before->line <= part.end_line; ++site) {
        identity = hash_of("", identity);
        labels.push_back(place_site(*site, site_code(*site, identity, setting)));
      }
      list_sites(labels, part.end_line, part_identity, setting.tally);
    }
  }

  std::string text() const {
    std::string text;
    auto next = insertions_.begin();
    for (std::size_t line = 0; line < assembly_.lines.size(); ++line) {
      if (next != insertions_.end() && next->first == line) {
        const std::string& code = next++->second;
        text +=
            assembly_.has_intel_syntax ? ".att_syntax\n" + code + ".intel_syntax noprefix\n" : code;
      }
      (text += for_gnu_assembler(assembly_.lines[line])) += '\n';
      // clang leaves the other syntax in force after inline assembly.
      if (assembly_.has_intel_syntax && assembly_.lines[line].ends_with("#NO_APP")) {
        text += ".intel_syntax noprefix\n";
      }
    }
    return text + ".att_syntax\n" + support_code(kind_);
  }

 private:
  std::string new_label() { return fmt::format(".Ldrec{}", labels_++); }

  std::string place_label(std::size_t line) {
    std::string label = new_label();
    insertions_[line] += label + ":\n";
    return label;
  }

  std::string place_site(const Site& site, const std::string& code) {
    const Statement& before = *site.before;
    const bool is_conditional = site.is_at_call && before.kind == Statement::Kind::kBranchOut;
    const std::string skip = is_conditional ? new_label() : "";
    if (is_conditional) insertions_[before.line] += jump_unless(before.mnemonic, skip);
    std::string label = place_label(before.line);
    insertions_[before.line] += code;
    if (is_conditional)
      insertions_[before.line] += fmt::format("jmp {}\n{}:\n", before.label, skip);
    return label;
  }

  // The section goes wherever the linker sends the part: into the program, or nowhere.
  void list_sites(const std::vector<std::string>& labels, std::size_t end_line,
                  std::uint32_t identity, TallyRegister tally) {
    const std::string end = place_label(end_line);
    std::string& table = insertions_[end_line];
    table += fmt::format(
        ".pushsection {0},\"o?\",@progbits,{1}\n.quad {1}\n.long {2}\n.byte {3}\n"
        ".uleb128 {4}-{1}, {5}\n",
        kSiteTableSection, labels.front(), identity, raw(tally), end, labels.size() - 1);
    for (std::size_t index = 1; index < labels.size(); ++index) {
      table += fmt::format(".uleb128 {}-{}\n", labels[index], labels[index - 1]);
    }
    table += ".popsection\n";
  }

  const Assembly& assembly_;
  const SlotKind kind_;
  const bool is_for_library_;
  const std::uint64_t file_identity_;
  std::map<std::size_t, std::string> insertions_;  // By the line that they go before.
  std::size_t labels_ = 0;
};

}  // namespace

std::vector<std::string> instrumentation_flags(Compiler compiler) {
  // -dp and -fverbose-asm add comments that tell a tail call from a jump through a table.
  if (compiler == Compiler::kGcc) return {"-fno-lto", "-dp", std::string{kReserveScratchRegister}};
  return {"-fno-lto", "-fverbose-asm", "-fno-integrated-as"};
}

std::string instrument_assembly(std::string_view text, const InstrumentOptions& options) {
  const Assembly assembly = read_assembly(text);
  if (assembly.author == Assembly::Author::kOther) return std::string{text};
  Instrumenter instrumenter{assembly, options};
  for (const Function& function : assembly.functions) instrumenter.instrument(function);
  return instrumenter.text();
}

}  // namespace drec
