#include "workflows/diff/call_meaning.h"

#include <fcntl.h>
#include <sys/random.h>
#include <sys/syscall.h>

#include <algorithm>

#include "syscalls/table.h"
#include "workflows/conduct/running_hash.h"

namespace drec {
namespace {

using rows::ArgumentType;

// As a set of bits.
unsigned arguments_that_name_tasks(const Call& call) {
  switch (call.number) {
    case SYS_get_robust_list:
    case SYS_getpgid:
    case SYS_getsid:
    case SYS_kill:
    case SYS_pidfd_open:
    case SYS_prlimit64:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
    case SYS_rt_sigqueueinfo:
    case SYS_sched_getaffinity:
    case SYS_sched_getattr:
    case SYS_sched_getparam:
    case SYS_sched_getscheduler:
    case SYS_sched_setaffinity:
    case SYS_sched_setattr:
    case SYS_sched_setparam:
    case SYS_sched_setscheduler:
    case SYS_tkill:
    case SYS_clock_getres:  // The id of a task's clock holds that of the task.
    case SYS_clock_gettime:
      return 0b01;
    case SYS_fcntl:
      return call.args[1] == F_SETOWN ? 0b100 : 0;
    case SYS_getpriority:
    case SYS_prctl:
    case SYS_ptrace:
    case SYS_setpriority:
      return 0b10;
    case SYS_rt_tgsigqueueinfo:
    case SYS_setpgid:
    case SYS_tgkill:
      return 0b11;
    default:
      return 0;
  }
}

std::uint64_t bits_that_count(ArgumentType type, std::uint64_t value, const NoiseFilter& noise) {
  if (type == ArgumentType::kPointer || type == ArgumentType::kString) return 0;
  if (type == ArgumentType::kLong || type == ArgumentType::kSize)
    return noise.is_address(value) ? 0 : value;
  return static_cast<std::uint32_t>(value);
}

ByteView stored_bytes(const Piece& piece) { return {piece.bytes, piece.range.size}; }

bool opens_random_source(const DecodedCall& call) {
  return std::ranges::any_of(call.inputs, [](const Piece& piece) {
    if (piece.kind != PieceKind::kText) return false;
    const std::string_view path = text_in(stored_bytes(piece));
    return path.starts_with("/dev/urandom") || path.starts_with("/dev/random");
  });
}

// glibc draws this key for malloc in every process.
bool is_key_for_malloc(const Call& call) {
  constexpr std::uint64_t kLowestStack = 0x7ff0'0000'0000;
  return call.args[0] < kLowestStack && call.args[1] == sizeof(void*) &&
         call.args[2] == GRND_NONBLOCK;
}

// For a plain read it is that of the bytes alone, as for the write that they may have come from.
std::uint64_t hash_of_outcome(const DecodedCall& call) {
  RunningHash hash;
  if (call.writes.size() != 1) hash.add(call.outcome.result);
  for (const Piece& piece : call.writes) hash.add(stored_bytes(piece));
  return hash.value();
}

}  // namespace

Likeness likeness_of_arguments(const DecodedCall& call, const NoiseFilter& noise) {
  const Row& row = find_row(call.head.call);
  unsigned ignored = arguments_that_name_tasks(call.head.call);
  if (row.timeout.argument != rows::kNoArgument) ignored |= 1U << row.timeout.argument;
  if (row.operands[0].is_payload) ignored |= 1U << row.operands[0].extent.argument;

  RunningHash numbers;
  for (std::size_t index = 0; index < row.argument_count; ++index) {
    if ((ignored >> index & 1) == 0)
      numbers.add(bits_that_count(row.signature[index], call.head.call.args[index], noise));
  }
  Likeness likeness{numbers.value(), numbers.value()};
  for (const Piece& piece : call.inputs) {
    if (piece.kind == PieceKind::kText) likeness.add(noise.likeness_of(stored_bytes(piece)));
  }
  return likeness;
}

std::optional<InputSorter::Given> InputSorter::take(const DecodedCall& call) {
  const Call& made = call.head.call;
  const std::int64_t result = call.outcome.result;
  const int descriptor = static_cast<int>(made.args[0]);
  if (is_restart(result)) return std::nullopt;
  switch (made.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
      return Given{random_sources_.contains(descriptor) ? InputSource::kRandom : InputSource::kRead,
                   hash_of_outcome(call)};
    case SYS_getrandom:
      if (is_key_for_malloc(made)) return std::nullopt;
      return Given{InputSource::kRandom, hash_of_outcome(call)};
    case SYS_clock_gettime:
    case SYS_getrusage:
    case SYS_gettimeofday:
    case SYS_time:
    case SYS_times:
      return Given{InputSource::kClock, hash_of_outcome(call)};
    case SYS_getpid:
    case SYS_getppid:
    case SYS_gettid:
      return Given{InputSource::kPid, hash_of_outcome(call)};
    case SYS_wait4:
      if (result <= 0 || call.writes.empty()) return std::nullopt;
      return Given{InputSource::kStatus,
                   RunningHash{}.add(stored_bytes(call.writes.front())).value()};
    case SYS_open:
    case SYS_openat:
      if (opens_random_source(call)) random_sources_.insert(static_cast<int>(result));
      break;
    case SYS_close:
      random_sources_.erase(descriptor);
      break;
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
      return Given{is_error(result) ? InputSource::kResult : InputSource::kPid,
                   static_cast<std::uint64_t>(result)};
    case SYS_getpgid:
    case SYS_getpgrp:
    case SYS_getsid:
    case SYS_mmap:
    case SYS_set_tid_address:
    case SYS_setsid:
    case SYS_shmat:
      return Given{InputSource::kResult, is_error(result) ? static_cast<std::uint64_t>(result) : 0};
    default:
      break;
  }
  return Given{InputSource::kResult, static_cast<std::uint64_t>(result)};
}

}  // namespace drec
