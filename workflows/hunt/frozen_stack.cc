#include "workflows/hunt/frozen_stack.h"

#include <algorithm>

#include "base/process_maps.h"
#include "replayer/inspect/stack.h"

namespace drec::hunting {
namespace {

constexpr std::size_t kRedZone = 128;  // A function that is returning has saved registers there.
constexpr std::size_t kMostBytes = 64 << 10;

std::string name_of(LiveTid process) {
  const Result<std::string> line = read_whole_file(proc_path(process, "comm"));
  return line && !line->empty() ? line->substr(0, line->size() - 1) : "?";
}

}  // namespace

FrozenStack::FrozenStack(const TaskSight& task, OpenFiles& open_files)
    : pid_(raw(task.pid())),
      thread_number_(task.thread_number()),
      program_(name_of(task.pid())),
      registers_(task.registers()),
      start_(registers_.sp() - kRedZone),
      bytes_(kMostBytes) {
  bytes_.resize(task.memory().read_some(start_, bytes_));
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
  if (!Range{start_, bytes_.size()}.contains(address)) return 0;
  const ByteView rest = ByteView{bytes_}.subspan(address - start_);
  const std::size_t count = std::min(rest.size(), out.size());
  std::copy_n(rest.begin(), count, out.begin());
  return count;
}

}  // namespace drec::hunting
