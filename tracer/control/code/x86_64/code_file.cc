#include "tracer/control/code/code_file.h"

#include <elf.h>

#include <algorithm>
#include <utility>

#include "tracer/control/code/analysis_cache.h"
#include "tracer/control/code/code_map.h"
#include "tracer/control/code/elf_layout.h"
#include "tracer/control/code/file_reader.h"
#include "tracer/control/code/x86_64/call_site.h"
#include "tracer/control/code/x86_64/instruction.h"
#include "tracer/control/code/x86_64/opcode_judge.h"
#include "tracer/control/code/x86_64/opcode_search.h"

namespace drec {
namespace {

// Small enough to stay in the cache between the kernel's copy and the search.
constexpr std::uint64_t kPieceSize = 32 << 10;

// Part of the code, and enough bytes after it to match a pattern that starts in it.
struct Piece {
  std::uint64_t offset;
  std::size_t size;
  ByteView bytes;
};

CodeRange intersect(CodeRange left, CodeRange right) {
  const std::uint64_t begin = std::max(left.begin, right.begin);
  return {begin, std::max(begin, std::min(left.end, right.end))};
}

}  // namespace

struct CodeFile::Parts {
  Parts(FileReader reader, ElfLayout elf, std::shared_ptr<Analysis> analysis)
      : file(std::move(reader)), layout(std::move(elf)), known(std::move(analysis)) {}

  Findings scan(CodeRange wanted);

  // Calls `visit(piece, judge)` over the code in `wanted`. False if the judge gave up.
  template <typename Visit>
  bool search(CodeRange wanted, Visit visit) {
    std::uint64_t total = 0;
    for (const LoadedRange& code : layout.code) total += intersect(code.offsets, wanted).size();
    OpcodeJudge judge{file, map, total};
    FileReader pieces = file;  // The judge's reads would replace the piece.
    for (const LoadedRange& code : layout.code) {
      const CodeRange range = intersect(code.offsets, wanted);
      for (std::uint64_t offset = range.begin; offset < range.end; offset += kPieceSize) {
        const std::uint64_t size = std::min(kPieceSize, range.end - offset);
        const ByteView bytes =
            pieces.view(offset, std::min(size + kResolverRestoreSize, code.offsets.end - offset));
        visit(Piece{offset, std::min(size, bytes.size()), bytes}, judge);
        if (judge.has_given_up()) return false;
      }
    }
    return true;
  }

  FileReader file;
  const ElfLayout layout;
  CodeMap map{file, layout};
  const std::shared_ptr<Analysis> known;
};

std::optional<CodeFile> CodeFile::open(const Descriptor& file) {
  FileReader reader{file};
  std::optional<ElfLayout> layout = ElfLayout::read(reader, EM_X86_64);
  if (!layout) return std::nullopt;
  return CodeFile{
      std::make_unique<Parts>(std::move(reader), *std::move(layout), Analysis::of(file))};
}

CodeFile::CodeFile(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
CodeFile::CodeFile(CodeFile&& other) noexcept = default;
CodeFile& CodeFile::operator=(CodeFile&& other) noexcept = default;
CodeFile::~CodeFile() = default;

CodeFile::Findings CodeFile::scan(std::uint64_t offset, std::uint64_t size) {
  return parts_->known->scans.recall({offset, size},
                                     [&] { return parts_->scan(parts_->file.clip(offset, size)); });
}

CodeFile::Findings CodeFile::Parts::scan(CodeRange wanted) {
  Findings findings;
  const auto visit = [&](const Piece& piece, OpcodeJudge& judge) {
    for (std::size_t at = 0; (at = find_patched_opcode(piece.bytes, at)) < piece.size; ++at) {
      const std::uint64_t place = piece.offset + at;
      const ByteView code = piece.bytes.subspan(at);
      if (is_cpuid(code) && judge.is_real_cpuid(place)) findings.cpuid.push_back(place);
      if (is_xgetbv(code) && judge.instruction_start(place) == place)
        findings.xgetbv.push_back(place);
      // The caller overwrites all of it, and may have mapped only the part that it asked about.
      if (is_resolver_restore(code) && place + kJumpSize <= wanted.end &&
          judge.instruction_start(place) == place) {
        findings.resolver_restores.push_back(place);
      }
    }
  };
  if (!search(wanted, visit)) return {};
  return findings;
}

std::optional<CodeFile::DisplacedInstruction> CodeFile::instruction_before_call(
    std::uint64_t syscall_offset) {
  const std::optional<CodeRange> range = parts_->known->displaceable.recall(syscall_offset, [&] {
    return displaceable_before_call(parts_->file, parts_->map, syscall_offset);
  });
  if (!range) return std::nullopt;
  Bytes bytes = read(range->begin, range->size());
  if (bytes.size() != range->size()) return std::nullopt;
  return DisplacedInstruction{range->begin, std::move(bytes)};
}

std::vector<std::uint64_t> CodeFile::padding_near_call(std::uint64_t syscall_offset) {
  return parts_->known->slots.recall(
      syscall_offset, [&] { return slots_near_call(parts_->file, parts_->map, syscall_offset); });
}

std::vector<NamedFunction> CodeFile::find_functions(std::span<const std::string_view> names) const {
  return find_named_functions(parts_->file, parts_->layout, names);
}

std::vector<std::uint64_t> CodeFile::functions_from(std::uint64_t offset, std::size_t most) {
  std::vector<std::uint64_t> starts;
  for (const LoadedRange& code : parts_->layout.code) {
    offset = std::max(offset, code.offsets.begin);
    while (offset < code.offsets.end && starts.size() < most) {
      const std::optional<Stretch> stretch = parts_->map.stretch_at(offset);
      if (!stretch || stretch->offsets.end <= offset) break;
      if (stretch->is_function()) starts.push_back(stretch->offsets.begin);
      offset = stretch->offsets.end;
    }
  }
  return starts;
}

std::vector<RaceSite> CodeFile::race_sites_around(std::uint64_t offset) {
  constexpr std::uint64_t kLargestFunction = 256 << 10;
  const std::optional<Stretch> stretch = parts_->map.stretch_at(offset);
  if (!stretch || !stretch->is_function() || stretch->offsets.size() > kLargestFunction) return {};
  return find_race_sites(parts_->file, *stretch);
}

Bytes CodeFile::read(std::uint64_t offset, std::size_t size) {
  return parts_->file.read(offset, size);
}

std::vector<std::uint64_t> CodeFile::find_unrecordable(std::uint64_t offset, std::uint64_t size) {
  std::vector<std::uint64_t> found;
  const auto visit = [&](const Piece& piece, OpcodeJudge& judge) {
    for (std::size_t at = 0; at < piece.size; ++at) {
      if (!unrecordable_mnemonic({}, piece.bytes.subspan(at))) continue;
      if (const auto start = judge.instruction_start(piece.offset + at)) found.push_back(*start);
    }
  };
  if (!parts_->search(parts_->file.clip(offset, size), visit)) return {};
  return found;
}

}  // namespace drec
