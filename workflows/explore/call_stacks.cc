#include "workflows/explore/call_stacks.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "replayer/inspect/stack_walk.h"
#include "workflows/conduct/running_hash.h"
#include "workflows/report/own_code.h"

namespace drec::exploring {
namespace {

constexpr std::size_t kMostFramesWalked = 4096;
constexpr std::size_t kMostOpenFiles = 128;

// Another machine may have the file in another folder.
std::string_view name_of(const std::optional<std::string>& path) {
  return path ? std::string_view{*path}.substr(path->rfind('/') + 1) : "";
}

void add_address(RunningHash& hash, const StackFrame& frame) {
  hash.add(bytes_in(name_of(frame.module))).add(frame.offset.value_or(0));
}

// Each only once.
std::vector<const Site*> walk_sites(StackWalk walk) {
  std::vector<const Site*> sites;
  std::set<const Site*> seen;
  std::size_t depth = 0;
  do {
    if (seen.insert(&walk.site()).second) sites.push_back(&walk.site());
  } while (++depth < kMostFramesWalked && walk.go_to_caller());
  return sites;
}

// An allocator may hand its work to another by a jump, which is then no new call.
std::uint64_t hash_of(std::span<const Site* const> sites, const Occasion& occasion) {
  const bool allocates = occasion.faults.front().kind == Fault::Kind::kAlloc;
  RunningHash hash;
  if (!allocates) hash.add(bytes_in(occasion.call));
  for (const Site* site : sites.subspan(allocates ? 1 : 0)) add_address(hash, site->frames.front());
  return hash.value();
}

// By lines where they are known, since a compiler may have copied a call.
std::uint64_t place_of(std::span<const StackFrame> frames) {
  RunningHash hash;
  std::set<std::string_view> functions;
  for (const StackFrame& frame : frames) {
    if (frame.function && !functions.insert(*frame.function).second) continue;
    if (frame.line) {
      hash.add(bytes_in(name_of(frame.file))).add(*frame.line);
    } else {
      add_address(hash, frame);
    }
  }
  return hash.value();
}

bool is_loader(const StackFrame& frame) {
  return frame.function && frame.function->starts_with("_dl_") &&
         !frame.function->ends_with("fini");
}

// glibc aborts or crashes if these get no memory, and its caller can do nothing about it.
bool tolerates_no_fault(const StackFrame& frame) {
  const std::string name = frame.function.value_or("");
  return name.starts_with("__cxa_thread_atexit") || name.starts_with("__nss_database") ||
         (name.starts_with("__nss_") && name.ends_with("_lookup2"));
}

// Its interceptors leave the program's calls to the C library.
bool is_sanitizer(const StackFrame& frame) {
  const std::string_view module = name_of(frame.module);
  return (frame.function && frame.function->starts_with("__sanitizer")) ||
         (module.starts_with("lib") && module.substr(3).find("san.so") != std::string_view::npos);
}

// A library's own calls count. A C library that is linked in shows by its lack of lines.
std::optional<std::size_t> find_caller(std::span<const StackFrame> frames) {
  const auto is_own = [](const StackFrame& frame) {
    return reporting::find_own_frame({&frame, 1}).has_value();
  };
  const auto first = std::ranges::find_if(frames, is_own);
  if (first == frames.end()) return std::nullopt;
  const auto with_line = std::find_if(first, frames.end(), [&](const StackFrame& frame) {
    return frame.line && frame.module == first->module && is_own(frame);
  });
  return (with_line != frames.end() ? with_line : first) - frames.begin();
}

CallStack describe(std::vector<StackFrame> frames) {
  const std::span<const StackFrame> all{frames};
  const std::optional<std::size_t> own = find_caller(all);
  const std::uint64_t place = place_of(all.subspan(own.value_or(0)));
  const bool is_exempt = is_sanitizer(all.front()) ||
                         std::ranges::any_of(all.first(own.value_or(all.size())), is_loader) ||
                         std::ranges::any_of(all, tolerates_no_fault);
  return {std::move(frames), own, place, is_exempt};
}

}  // namespace

const CallStack& CallStacks::of(const TaskSight& task, const Occasion& occasion,
                                const Relocation& moved) {
  const std::lock_guard lock{mutex_};
  const std::vector<LoadedFile> code = lasting_code(task, moved);
  const std::vector<const Site*> sites =
      walk_sites({task.registers(), task.memory(), code, modules_});
  const auto [stack, is_new] = stacks_.try_emplace(hash_of(sites, occasion));
  if (is_new) {
    std::vector<StackFrame> frames;
    for (const Site* site : sites) {
      if (frames.size() >= kMaxStackFrames) break;
      frames.insert(frames.end(), site->frames.begin(), site->frames.end());
    }
    stack->second = describe(std::move(frames));
  }
  return stack->second;
}

std::vector<LoadedFile> CallStacks::lasting_code(const TaskSight& task, const Relocation& moved) {
  if (files_.size() > kMostOpenFiles) {
    modules_ = {};
    files_.clear();
  }
  std::vector<LoadedFile> code = task.files();
  std::erase_if(code, [](const LoadedFile& file) { return !file.is_executable; });
  const std::string copy = moved.copy.native() + '/';
  for (LoadedFile& file : code) {
    if (!moved.copy.empty() && file.path.starts_with(copy)) {
      file.path = moved.original / file.path.substr(copy.size());
    }
    struct stat status {};
    fstat(file.file->get(), &status);
    Descriptor& lasting =
        files_[{file.path, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec}];
    if (!lasting) {
      if (Result<Descriptor> own = file.file->duplicate()) lasting = *std::move(own);
    }
    file.file = lasting ? &lasting : nullptr;
  }
  return code;
}

}  // namespace drec::exploring
