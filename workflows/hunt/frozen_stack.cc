#include "workflows/hunt/frozen_stack.h"

#include <algorithm>
#include <sstream>

#include "base/process_maps.h"
#include "replayer/inspect/stack.h"

namespace drec::hunting {
namespace {

constexpr std::size_t kRedZone = 128;  // A function that is returning has saved registers there.
constexpr std::size_t kMostBytes = 64 << 10;

// The kernel's name is a script's and not its interpreter's, but it is cut short.
std::string program_of(LiveTid process) {
  const Result<std::string> line = read_whole_file(proc_path(process, "comm"));
  std::string name = line && !line->empty() ? line->substr(0, line->size() - 1) : "?";
  const Result<std::string> command = read_whole_file(proc_path(process, "cmdline"));
  std::istringstream words{command ? *command : ""};
  for (std::string word; std::getline(words, word, '\0');) {
    word.erase(0, word.rfind('/') + 1);
    if (word.starts_with(name)) return word;
  }
  return name;
}

// Until it starts a program, a child has its parent's name.
std::string describe_process(LiveTid process) {
  constexpr unsigned kForkedWithoutExec = 0x40;  // PF_FORKNOEXEC, in the ninth field.
  const Result<std::string> line = read_whole_file(proc_path(process, "stat"));
  std::istringstream fields{line ? line->substr(line->rfind(')') + 1) : ""};
  std::string skipped;
  for (int field = 3; field < 9; ++field) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return ((flags & kForkedWithoutExec) != 0 ? "a child of " : "") + program_of(process);
}

}  // namespace

FrozenStack::Copy::Copy(const MemoryReader& memory, Range range)
    : start(range.start), bytes(range.size) {
  bytes.resize(memory.read_some(start, bytes));
}

FrozenStack::FrozenStack(const TaskSight& task, OpenFiles& open_files)
    : pid_(raw(task.pid())),
      thread_number_(task.thread_number()),
      program_(describe_process(task.pid())),
      registers_(task.registers()),
      stack_(task.memory(), {registers_.sp() - kRedZone, kMostBytes}),
      code_(task.memory(), {registers_.ip().page_start(), kPageSize}) {
  for (LoadedFile& file : task.files()) {
    std::shared_ptr<const Descriptor>& copy = open_files[file.path];
    if (!copy) {
      Result<Descriptor> duplicate = file.file->duplicate();
      if (!duplicate) continue;
      copy = std::make_shared<Descriptor>(*std::move(duplicate));
    }
    file.file = copy.get();
    descriptors_.push_back(copy);
    files_.push_back(std::move(file));
  }
}

std::vector<StackFrame> FrozenStack::unwind() const {
  return unwind_stack(registers_, *this, files_);
}

std::vector<StackFrame> FrozenStack::frames_at(GuestAddress address) const {
  Registers without_stack{};
  without_stack.set_ip(address);
  return unwind_stack(without_stack, *this, files_);
}

std::size_t FrozenStack::read_some(GuestAddress address, MutableByteView out) const {
  for (const Copy* copy : {&stack_, &code_}) {
    if (!Range{copy->start, copy->bytes.size()}.contains(address)) continue;
    const ByteView rest = ByteView{copy->bytes}.subspan(address - copy->start);
    const std::size_t count = std::min(rest.size(), out.size());
    std::copy_n(rest.begin(), count, out.begin());
    return count;
  }
  for (const LoadedFile& file : files_) {
    if (!file.is_executable || !file.range.contains(address)) continue;
    const Result<std::size_t> count =
        file.file->read_at(file.offset + (address - file.range.start), out);
    return count ? *count : 0;
  }
  return 0;
}

}  // namespace drec::hunting
