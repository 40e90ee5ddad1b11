#include "tracer/record/domains/outsiders.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <filesystem>

#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"

namespace drec {
namespace {

constexpr int kRunTimePerLookTime = 50;
constexpr std::chrono::milliseconds kBetweenLooks{250};

// Most programs map a locale archive or a font cache, which is not worth a look. A store through a
// mapping renews the time of a file, unless that lies in memory.
bool is_at_rest(const MappedFile& file) {
  constexpr std::time_t kHour = 3600;
  struct statfs system {};
  return !file.live && !file.copied && file.modified.tv_sec < std::time(nullptr) - kHour &&
         fstatfs(file.descriptor.get(), &system) == 0 && system.f_type != TMPFS_MAGIC;
}

}  // namespace

Outsiders::Outsiders(Warnings& warnings) : warnings_(warnings), supervisor_(LiveTid{gettid()}) {}

void Outsiders::note_mapping(LiveTid task, const FileMapping& mapping, MappedFile& file) {
  const bool is_anonymous = file.identity == FileIdentity{};
  if (is_anonymous || is_at_rest(file) || std::exchange(file.was_mapped_shared, true)) return;
  const Result<std::vector<MapsEntry>> maps = read_maps(task);
  if (!maps) return;
  for (const MapsEntry& entry : *maps) {
    if (entry.range.contains(mapping.range.start))
      watched_[{entry.device, entry.inode}] = file.weak_from_this();
  }
  has_news_ = true;
  next_look_ = affordable_from_;
}

Outsiders::Clock::time_point Outsiders::keep_watch(Clock::time_point now) {
  if (watched_.empty()) return Clock::time_point::max();
  if (now >= next_look_) look();
  return next_look_;
}

void Outsiders::take_last_look() {
  if (has_news_) look();
}

void Outsiders::look() {
  const Clock::time_point start = Clock::now();
  std::error_code failed;
  for (std::filesystem::directory_iterator next{"/proc", failed}, end; next != end;
       next.increment(failed)) {
    const LiveTid process{
        static_cast<pid_t>(std::strtol(next->path().filename().c_str(), nullptr, 10))};
    if (raw(process) == 0 || is_guest(process)) continue;
    const Result<std::vector<MapsEntry>> maps = read_maps(process);
    if (!maps) continue;
    for (const MapsEntry& entry : *maps) {
      if (!entry.shared || (entry.protection & PROT_WRITE) == 0) continue;
      const auto found = watched_.extract({entry.device, entry.inode});
      if (const std::shared_ptr<MappedFile> file = found ? found.mapped().lock() : nullptr) {
        warnings_.add(fmt::format(
            "the guest shares the memory of {} with process {}, which is not recorded; the replay "
            "diverges if that stores to it, so start it under the same drec record",
            printable(file->path), raw(process)));
      }
    }
  }
  std::erase_if(watched_, [](const auto& entry) { return entry.second.expired(); });
  has_news_ = false;
  affordable_from_ = start + kRunTimePerLookTime * (Clock::now() - start);
  next_look_ = std::max(affordable_from_, start + kBetweenLooks);
}

// The supervisor's timer counts as one.
bool Outsiders::is_guest(LiveTid process) const {
  const Result<std::string> status = read_whole_file(proc_path(process, "status"));
  return !status ||
         status->find(fmt::format("\nTracerPid:\t{}\n", raw(supervisor_))) != std::string::npos;
}

}  // namespace drec
