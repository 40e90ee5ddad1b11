// What a stream holds. An item is an event or a position, which the guest runs up to, or a
// consequence of the event before it, which is applied or checked before the guest runs on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/address.h"
#include "base/bytes.h"
#include "base/hash_slots.h"
#include "base/ids.h"
#include "base/x86_64/extended_registers.h"
#include "base/x86_64/registers.h"
#include "drec/replay.h"

namespace drec::item {

// No item holds more bytes of records or data; larger writes are split over several items.
inline constexpr std::size_t kMaxBytes = std::size_t{2} << 20;

// Events. `chain` is the stream's chain of event hashes once they have happened.

// Consecutive system calls, one event each. See packed_record.h.
struct Calls {
  std::uint32_t count = 0;
  bool fast_path = false;  // For statistics alone.
  std::uint64_t chain = 0;
  Bytes records;
  bool injected = false;  // The result is a fault of drec's making. For people alone.
  bool operator==(const Calls&) const = default;
};

struct Instruction {
  enum class Kind : std::uint8_t { kRdtsc, kRdtscp, kCpuid, kXgetbv };
  Kind kind = Kind::kRdtsc;
  GuestAddress address;
  std::uint32_t leaf = 0, subleaf = 0;  // What cpuid was asked.
  std::uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
  std::uint64_t chain = 0;

  bool reads_counter() const { return kind == Kind::kRdtsc || kind == Kind::kRdtscp; }
  bool operator==(const Instruction&) const = default;
};

// A handler's frame and registers follow as consequences.
struct Signal {
  enum class Origin : std::uint8_t {
    kFault,  // An instruction raised it, and does so again on replay.
    kSent,   // It came where the guest stands: at the previous event, or at a position.
  };
  Origin origin = Origin::kFault;
  std::int32_t number = 0;
  std::int32_t code = 0;  // si_code
  GuestAddress address;   // si_addr of a fault.
  std::uint64_t chain = 0;
  bool operator==(const Signal&) const = default;
};

// A process is gone, with all of its tasks. They died where they stand.
struct Exit {
  RecordedTid pid{};
  bool killed = false;
  std::int32_t code = 0;  // The exit status, or the signal.
  bool operator==(const Exit&) const = default;
};

// This task of the stream has the turn, and goes on from where it stands.
struct Switch {
  RecordedTid pid{};
  RecordedTid tid{};
  bool operator==(const Switch&) const = default;
};

// drec makes an allocator fail, at whose entry the task stands. Its new registers follow.
struct FailedAllocation {
  static constexpr std::size_t kMaxName = 64;

  std::string function;
  std::uint64_t size = 0;  // What the guest asked for.
  bool operator==(const FailedAllocation&) const = default;
};

// The task runs up to a call, and stays in it while other things happen. That is no event: the call
// becomes one with the task's next record, whose first inputs are these, and are not hashed again.
struct EnterCall {
  Bytes record;             // With the inputs that the call starts with, no writes, and result 0.
  std::uint64_t chain = 0;  // The record's hash extends it, as an event's would.
  bool operator==(const EnterCall&) const = default;
};

// An instant between two events: the first at which the guest has these registers and this memory.
// It is no event itself, but the place of the next one.
struct Position {
  static constexpr std::size_t kMaxCode = 32;
  static constexpr std::size_t kMaxWitnesses = 64;
  static constexpr std::size_t kMaxChangedPages = std::size_t{1} << 17;

  struct Witness {
    GuestAddress address;
    std::uint64_t value = 0;
    bool operator==(const Witness&) const = default;
  };
  struct Page {
    GuestAddress address;
    std::uint32_t hash = 0;  // The low bits of its hash in the digest. 0 if it is all zeros.
    bool operator==(const Page&) const = default;
  };

  Registers general{};  // Without orig_rax, which reads as 0.
  ExtendedRegisters extended{};
  std::uint64_t low = 0, high = 0;  // The digest.

  // The rest only guides the search.
  std::uint64_t nanoseconds = 0;      // At least the processor time since the previous event.
  Bytes code{};                       // What lies at the ip.
  std::vector<Witness> witnesses{};   // Words that probably changed a moment ago.
  std::vector<Page> changed_pages{};  // Since the stream's previous position. Addresses ascend.
  bool operator==(const Position&) const = default;
};

// Order and identity.

// What follows happened after the first `items` items of `stream`.
struct After {
  StreamId stream{};
  std::uint64_t items = 0;
  bool operator==(const After&) const = default;
};

// Opens a stream, after any After: an empty address space, which the next items fill.
struct StartProgram {
  static constexpr std::size_t kMaxArgumentBytes = 4096;

  RecordedTid pid{};
  RecordedTid tid{};
  std::string path;
  bool cpuid_faulting = false;
  std::vector<std::string> arguments{};  // For people to read. Cut off at kMaxArgumentBytes in all.
  bool operator==(const StartProgram&) const = default;
};

// The stream's current task has made another, which gets its vector registers. In a stream that a
// Fork began this comes first, after any After, and the new task has the turn.
struct StartTask {
  RecordedTid pid{};
  RecordedTid tid{};
  RecordedTid parent{};  // The process that made it.
  Registers general{};   // Without orig_rax, which reads as 0.
  bool operator==(const StartTask&) const = default;
};

// A thread has ended, and its process lives on.
struct EndTask {
  RecordedTid tid{};
  bool operator==(const EndTask&) const = default;
};

// Begins the stream `copy` with a copy of this address space as it is now, and no task.
struct Fork {
  StreamId copy{};
  bool operator==(const Fork&) const = default;
};

// The tasks of a process are gone from this stream. It lives on in `next`, which begins here.
struct LeaveByExec {
  RecordedTid pid{};
  StreamId next{};
  bool operator==(const LeaveByExec&) const = default;
};

// Changes to the address space. `protection` holds PROT_* bits.

struct MapMemory {
  Range range;
  std::int32_t protection = 0;
  bool shared = false;
  bool grows_down = false;
  std::optional<FileId> file{};
  std::uint64_t offset = 0;
  bool operator==(const MapMemory&) const = default;
};

struct UnmapMemory {
  Range range;
  bool operator==(const UnmapMemory&) const = default;
};

// As with mprotect, a hole in the range ends the change there.
struct ProtectMemory {
  Range range;
  std::int32_t protection = 0;
  bool operator==(const ProtectMemory&) const = default;
};

struct RemapMemory {
  Range from;
  Range to;
  bool keep_source = false;  // MREMAP_DONTUNMAP
  bool operator==(const RemapMemory&) const = default;
};

struct DiscardMemory {
  Range range;
  bool punch_hole = false;  // MADV_REMOVE in place of MADV_DONTNEED.
  bool operator==(const DiscardMemory&) const = default;
};

// Whatever the protection: first stacks, signal frames, large reads, code patches.
struct WriteMemory {
  GuestAddress address;
  Bytes bytes;
  bool operator==(const WriteMemory&) const = default;
};

// Where newly mapped code holds cpuid. Without cpuid faulting, each becomes a trap.
struct CpuidSites {
  std::vector<GuestAddress> addresses;
  bool operator==(const CpuidSites&) const = default;
};

// Changes to the task.

struct SetRegisters {
  Registers general{};  // Without orig_rax, which reads as 0.
  std::optional<ExtendedRegisters> extended{};
  bool operator==(const SetRegisters&) const = default;
};

struct SetStackLimit {
  std::uint64_t size = 0;
  bool operator==(const SetStackLimit&) const = default;
};

// Generated code may run cpuid unseen, so the replay must use the same core.
struct PinToCore {
  std::uint32_t core = 0;
  bool operator==(const PinToCore&) const = default;
};

// Mapped files. They belong to the recording as a whole. Each stream opens those that it uses and
// did not get by a Fork; to open one that is open does nothing.

struct OpenFile {
  FileId file{};
  ContentId content{};
  std::string path;
  bool operator==(const OpenFile&) const = default;
};

struct WriteFile {
  FileId file{};
  std::uint64_t offset = 0;
  Bytes bytes;
  bool operator==(const WriteFile&) const = default;
};

struct ResizeFile {
  FileId file{};
  std::uint64_t size = 0;
  bool operator==(const ResizeFile&) const = default;
};

// The range reads as zeros from now on. The size stays.
struct ClearFile {
  FileId file{};
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool operator==(const ClearFile&) const = default;
};

// No later item names the file.
struct CloseFile {
  FileId file{};
  bool operator==(const CloseFile&) const = default;
};

// Output that never was in guest memory, as with sendfile.
struct Output {
  Channel channel = Channel::kStdout;
  Bytes bytes;
  bool operator==(const Output&) const = default;
};

// The stream's total, up to at least its next event, short by less than kStep. It bounds a replay.
struct CpuTime {
  static constexpr std::uint64_t kStep = 250'000'000;
  std::uint64_t nanoseconds = 0;
  bool operator==(const CpuTime&) const = default;
};

// What writable memory must hash to now.
struct Digest {
  // Covers the pages from `start` up to the next span's. It only serves to name a difference.
  struct Span {
    GuestAddress start;
    std::uint32_t sum = 0;
    bool operator==(const Span&) const = default;
  };
  std::uint64_t low = 0, high = 0;
  std::vector<Span> spans;
  bool operator==(const Digest&) const = default;
};

// What an execution hash of the current task must be now. A call has that in its record instead.
struct ExecutionHash {
  SlotKind kind = SlotKind::kPath;
  GuestAddress address;
  HashSlot slot;
  bool operator==(const ExecutionHash&) const = default;
};

}  // namespace drec::item

namespace drec {

using Item =
    std::variant<item::Calls, item::Instruction, item::Signal, item::Exit, item::After,
                 item::StartProgram, item::LeaveByExec, item::MapMemory, item::UnmapMemory,
                 item::ProtectMemory, item::RemapMemory, item::DiscardMemory, item::WriteMemory,
                 item::CpuidSites, item::SetRegisters, item::SetStackLimit, item::PinToCore,
                 item::OpenFile, item::WriteFile, item::ResizeFile, item::ClearFile,
                 item::CloseFile, item::Output, item::Digest, item::CpuTime, item::Position,
                 item::Switch, item::EnterCall, item::StartTask, item::EndTask, item::Fork,
                 item::ExecutionHash, item::FailedAllocation>;

inline std::uint64_t count_events(const Item& item) {
  if (const auto* calls = std::get_if<item::Calls>(&item)) return calls->count;
  const bool single = std::holds_alternative<item::Instruction>(item) ||
                      std::holds_alternative<item::Signal>(item) ||
                      std::holds_alternative<item::Switch>(item) ||
                      std::holds_alternative<item::FailedAllocation>(item) ||
                      std::holds_alternative<item::Exit>(item);
  return single ? 1 : 0;
}

}  // namespace drec
