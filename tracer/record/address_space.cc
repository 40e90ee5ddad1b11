#include "tracer/record/address_space.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"
#include "hashcheck/memory_digest.h"

namespace drec {
namespace {

constexpr std::uint64_t kBytesPerWrite = item::kMaxBytes / 2;

// Periodic digests take about a hundredth of the run.
constexpr int kRunTimePerDigestTime = 100;
constexpr std::chrono::milliseconds kShortestDigestInterval{250};
constexpr std::uint64_t kDigestBytesPerNanosecond = 2;

std::chrono::nanoseconds estimate_digest_cost(LiveTid task) {
  const Result<std::uint64_t> resident = resident_bytes(task);
  return std::chrono::nanoseconds{resident ? *resident / kDigestBytesPerNanosecond : 0};
}

void follow_in(PlainMappings& plain, const Item& consequence) {
  std::visit(Overloaded{
                 [&](const item::MapMemory& map) {
                   if (map.shared) plain.exclude(map.range);
                 },
                 [&](const item::UnmapMemory& unmap) { plain.exclude(unmap.range); },
                 [&](const item::RemapMemory&) { plain.replaceable = {}; },
                 [](const auto&) {},
             },
             consequence);
}

}  // namespace

AddressSpace::AddressSpace(Recorder& recorder, StreamId id, LiveTid task, RemoteMemory remote,
                           GuestRuntime loaded)
    : memory(std::move(remote)),
      runtime(std::move(loaded)),
      stream(recorder.log, id, task, runtime.shared(), recorder.fast_path),
      patcher(*this, recorder.files),
      positions(*this),
      recorder_(recorder),
      task_(task) {
  plain_mappings().are_allowed = !recorder.is_perturbed();
}

void AddressSpace::inherit(const AddressSpace& parent) {
  mappings = parent.mappings;
  runtime.shared().slots = parent.runtime.shared().slots;
  patcher.inherit(parent.patcher);
  breakpoints.inherit(parent.breakpoints);
  spare.inherit(parent.spare);
  program_break = parent.program_break;
  program_entry = parent.program_entry;
  vdso = parent.vdso;
  cpuid_faulting = parent.cpuid_faulting;
  pinned_core = parent.pinned_core;
  dumpable = parent.dumpable;
  has_fork_advice = parent.has_fork_advice;
  for (const FileMapping& mapping : mappings.all()) {
    if (open_files.insert(mapping.file).second) recorder_.files.at(mapping.file).note_user();
  }
}

void AddressSpace::use_task(LiveTid task) {
  task_ = task;
  memory.use_task(task);
  positions.use_task(task);
}

Range AddressSpace::own_memory() const {
  return Range::between(kRuntimeArea.start - spare.range().size, kRuntimeArea.end());
}

void AddressSpace::open(MappedFile& file) {
  if (!open_files.insert(file.id).second) return;
  file.note_user();
  log(item::OpenFile{file.id, file.content, file.path});
}

bool AddressSpace::maps(FileId file) const {
  return open_files.contains(file) &&
         std::ranges::count(mappings.all(), file, &FileMapping::file) != 0;
}

void AddressSpace::wait_for(item::After mark) {
  if (mark.stream != stream.id()) stream.append_consequence(mark);
}

void AddressSpace::log(Item consequence) {
  mappings.follow(consequence);
  positions.follow(consequence);
  follow_in(plain_mappings(), consequence);
  stream.append_consequence(std::move(consequence));
}

void AddressSpace::log_memory(Range range) {
  for (std::uint64_t done = 0; done < range.size; done += kBytesPerWrite) {
    const Range part{range.start + done, std::min(range.size - done, kBytesPerWrite)};
    Bytes bytes = memory.read_some(part);
    const bool whole = bytes.size() == part.size;
    if (!bytes.empty()) log(item::WriteMemory{part.start, std::move(bytes)});
    if (!whole) return;
  }
}

Result<> AddressSpace::edit(GuestAddress address, ByteView bytes) {
  DREC_TRY(breakpoints.remove({address, bytes.size()}));
  DREC_TRY(memory.write(address, bytes));
  plain_mappings().exclude({address, bytes.size()});
  log(item::WriteMemory{address, {bytes.begin(), bytes.end()}});
  return {};
}

AddressSpaceView AddressSpace::view() const {
  // A copy, for use on another thread. A file stays open while it is mapped.
  std::map<FileId, const Descriptor*> files;
  for (const FileId id : open_files) files[id] = recorder_.files.at(id).original();
  return {task_, memory, own_memory(), [this, files = std::move(files)](GuestAddress address) {
            const FileMapping* mapping = mappings.find(address);
            return mapping == nullptr ? nullptr : files.at(mapping->file);
          }};
}

Result<> AddressSpace::read_aside(const StoppedTask& task,
                                  std::optional<std::chrono::nanoseconds> last_cost,
                                  const std::function<Result<>(const AddressSpaceView&)>& read) {
  constexpr std::chrono::milliseconds kSlow{2};
  const AddressSpaceView now = view();
  Result<> result;
  DREC_TRY(recorder_.run_aside(*domain, task,
                               (last_cost ? *last_cost : estimate_digest_cost(task_)) > kSlow,
                               [&] { result = read(now); }));
  return result;
}

Result<> AddressSpace::log_digest(const StoppedTask& task) {
  if (recorder_.log.is_discarded()) return {};
  const Clock::time_point start = Clock::now();
  item::Digest digest;
  DREC_TRY(read_aside(task, std::nullopt, [&](const AddressSpaceView& now) -> Result<> {
    digest = DREC_TRY(take_digest(now));
    return {};
  }));
  log(std::move(digest));
  last_digest_ = Clock::now();
  last_digest_cost_ = last_digest_.load() - start;
  digest_due_ = false;
  return {};
}

Result<> AddressSpace::log_digest_if_due(const StoppedTask& task) {
  return digest_due_ ? log_digest(task) : Result<>{};
}

void AddressSpace::tick() {
  stream.collect();
  const Clock::duration waited = Clock::now() - last_digest_.load();
  if (waited < kShortestDigestInterval || recorder_.log.is_discarded()) return;
  const Clock::duration estimate = estimate_digest_cost(task_);
  if (waited < kRunTimePerDigestTime * std::max(estimate, last_digest_cost_.load())) return;
  digest_due_ = true;
  stream.request_stop();
}

}  // namespace drec
