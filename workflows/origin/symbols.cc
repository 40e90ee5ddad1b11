#include "workflows/origin/symbols.h"

#include <elf.h>
#include <fcntl.h>

#include "replayer/inspect/source_frames.h"
#include "replayer/inspect/stack_walk.h"
#include "tracer/control/code/unwind_table.h"

namespace drec::origin {
namespace {

std::optional<CodeRange> look_up_function(const Descriptor& file, std::uint64_t address) {
  FileReader reader{file};
  const std::optional<ElfLayout> layout = ElfLayout::read(reader, EM_X86_64);
  if (!layout) return std::nullopt;
  const std::optional<Extent> last = UnwindTable{reader, *layout}.around(address).last;
  return last && last->addresses.contains(address) ? std::optional{last->addresses} : std::nullopt;
}

}  // namespace

const Descriptor* Symbols::open(const std::string& module) {
  const std::lock_guard lock{mutex_};
  auto known = files_.find(module);
  std::error_code ignored;
  if (known == files_.end() && std::filesystem::is_regular_file(module, ignored)) {
    Result<Descriptor> file = Descriptor::open(module, O_RDONLY | O_NONBLOCK);
    if (file) known = files_.emplace(module, *std::move(file)).first;
  }
  return known == files_.end() ? nullptr : &known->second;
}

Frames Symbols::frames_at(const std::string& module, std::uint64_t address) {
  const LoadedFile file{.range = {}, .file = open(module), .path = module};
  const std::lock_guard lock{mutex_};
  Frames& frames = frames_[{module, address}];
  if (!frames.empty()) return frames;
  const ElfModule* elf = modules_.of(file);
  frames = elf != nullptr ? source_frames(*elf, address) : Frames(1);
  for (StackFrame& frame : frames) {
    frame.module = module;
    frame.offset = address;
  }
  return frames;
}

std::optional<CodeRange> Symbols::function_around(const StackFrame& frame) {
  const Descriptor* file = frame.module && frame.offset ? open(*frame.module) : nullptr;
  if (file == nullptr) return std::nullopt;
  const std::lock_guard lock{mutex_};
  const auto [function, is_new] = functions_.try_emplace({*frame.module, *frame.offset});
  if (is_new) function->second = look_up_function(*file, *frame.offset);
  return function->second;
}

CallStack Symbols::unwind(const Registers& registers, const MemoryReader& memory,
                          std::span<const LoadedFile> files, std::size_t most_calls) {
  const std::lock_guard lock{mutex_};
  CallStack stack;
  for (StackWalk walk{registers, memory, files, modules_}; stack.size() < most_calls;) {
    Activation& call = stack.emplace_back(Activation{walk.site().frames});
    if (!walk.go_to_caller()) break;
    call.end = walk.frame().sp();
    call.returns_to = walk.frame().ip();
  }
  return stack;
}

}  // namespace drec::origin
