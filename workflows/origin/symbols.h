// Names for the code of a program that runs again and again. Loading debug information takes longer
// than a short run, so each file is read once, from where the runs found it.
#pragma once

#include <map>
#include <mutex>

#include "replayer/inspect/modules.h"
#include "tracer/control/code/file_reader.h"
#include "workflows/origin/call_stack.h"

namespace drec::origin {

// For any thread. Addresses in a module are those that addr2line takes.
class Symbols {
 public:
  explicit Symbols(std::vector<std::filesystem::path> debug_folders)
      : modules_(std::move(debug_folders)) {}

  // Null unless it is a regular file. It lives as long as this.
  const Descriptor* open(const std::string& module);

  // Never empty.
  Frames frames_at(const std::string& module, std::uint64_t address);
  // By the tables for unwinding, which a stripped program has too.
  std::optional<CodeRange> function_around(const StackFrame& frame);
  // `files` are from open().
  CallStack unwind(const Registers& registers, const MemoryReader& memory,
                   std::span<const LoadedFile> files, std::size_t most_calls);

 private:
  using Place = std::pair<std::string, std::uint64_t>;

  std::mutex mutex_;
  std::map<std::string, Descriptor> files_;
  Modules modules_;
  std::map<Place, Frames> frames_;
  std::map<Place, std::optional<CodeRange>> functions_;
};

}  // namespace drec::origin
