#include "replayer/inspect/stack.h"

#include <algorithm>
#include <map>

#include "replayer/inspect/call_frame_rules.h"
#include "replayer/inspect/elf_module.h"
#include "replayer/inspect/source_frames.h"
#include "replayer/inspect/x86_64/infer_caller.h"
#include "replayer/inspect/x86_64/signal_frame.h"

namespace drec {
namespace {

// What the mapped files say about one address.
struct Site {
  std::vector<StackFrame> frames{StackFrame{}};
  ElfModule::Rules rules{nullptr, std::free};
};

// Opens only the files that the stack leads to, and looks at each address once, however deep the
// recursion.
class Sites {
 public:
  explicit Sites(std::span<const LoadedFile> files) : files_(files) {}

  const Site& at(GuestAddress address) {
    const auto [site, is_new] = sites_.try_emplace(address);
    if (is_new) site->second = look_up(address);
    return site->second;
  }

 private:
  Site look_up(GuestAddress address) {
    Site site;
    const auto mapping = std::ranges::upper_bound(
        files_, address, {}, [](const LoadedFile& file) { return file.range.end(); });
    if (mapping == files_.end() || !mapping->range.contains(address)) return site;

    std::uint64_t offset = mapping->offset + (address - mapping->range.start);
    if (const ElfModule* module = module_of(mapping->file)) {
      if (const std::optional<std::uint64_t> in_module = module->address_of_offset(offset)) {
        offset = *in_module;
        site = {source_frames(*module, offset), module->rules_at(offset)};
      }
    }
    for (StackFrame& frame : site.frames) {
      frame.module = mapping->path;
      frame.offset = offset;
    }
    return site;
  }

  const ElfModule* module_of(const Descriptor* file) {
    const auto [module, is_new] = modules_.try_emplace(file);
    if (is_new && file != nullptr) module->second = ElfModule::open(*file);
    return module->second ? &*module->second : nullptr;
  }

  std::span<const LoadedFile> files_;
  std::map<const Descriptor*, std::optional<ElfModule>> modules_;
  std::map<GuestAddress, Site> sites_;
};

// A handler may run on a stack of its own, and a signal may come after a jump to address 0.
bool may_be_caller(const Frame& caller, const Frame& callee) {
  if (caller.interrupted) return true;
  return !caller.ip().is_null() && (caller.sp() != callee.sp() || caller.ip() != callee.ip());
}

}  // namespace

std::vector<StackFrame> unwind_stack(const Registers& registers, const MemoryReader& memory,
                                     std::span<const LoadedFile> files) {
  Sites sites{files};
  std::vector<StackFrame> stack;
  Frame frame{frame_registers(registers), /*interrupted=*/true};
  while (stack.size() < kMaxStackFrames) {
    const bool is_restorer = is_signal_restorer(frame.ip(), memory);
    // A return address may belong to the next line, or after a call that never returns, to the
    // next function.
    const Site& site = sites.at(frame.interrupted || is_restorer ? frame.ip() : frame.ip() - 1);
    stack.insert(stack.end(), site.frames.begin(), site.frames.end());

    const std::optional<Frame> caller = is_restorer  ? interrupted_frame(frame, memory)
                                        : site.rules ? caller_by_rules(frame, *site.rules, memory)
                                                     : infer_caller(frame, memory);
    if (!caller || !may_be_caller(*caller, frame)) break;
    frame = *caller;
  }
  stack.resize(std::min(stack.size(), kMaxStackFrames));
  return stack;
}

}  // namespace drec
