#include "workflows/report/x86_64/futex_waits.h"

#include <fmt/core.h>
#include <linux/futex.h>

#include <algorithm>

#include "replayer/inspect/frame.h"

namespace drec::reporting {
namespace {

constexpr std::uint32_t kPidLimit = 1U << 22;
constexpr std::uint64_t kLargestLock = 56;

// glibc's begin like this. They are part of its ABI, through the static initializers.
struct Mutex {
  std::uint32_t lock, count, owner, users, kind;
};
struct Rwlock {
  std::uint32_t readers, writers, phase_futex, writers_futex, unused[2], writer;
};

class FutexWait {
 public:
  FutexWait(const StoppedProcess& process, const ThreadReport& thread, const Call& call)
      : process_(process),
        thread_(thread),
        word_(call.args[0]),
        operation_(static_cast<int>(call.args[1]) & FUTEX_CMD_MASK),
        expected_(static_cast<std::uint32_t>(call.args[2])),
        has_time_limit_(call.args[3] != 0) {}

  // Names come first. Stripped static programs have none, and then the memory must tell.
  ExplainedWait explain() const {
    if (operation_ == FUTEX_LOCK_PI || operation_ == FUTEX_LOCK_PI2) return inheriting_mutex(word_);
    if (const std::optional<RecordedTid> joined = thread_that_owns_word()) {
      return ended_by({"join", fmt::format("waits for the end of thread {}", raw(*joined))},
                      raw(*joined));
    }
    if (is_within("pthread_rwlock_")) return rwlock();
    if (const std::optional<std::uint32_t> owner = owner_of_glibc_mutex())
      return mutex_at(word_, *owner);
    if (is_within("pthread_mutex_")) {
      // When the kernel sees a deadlock coming, glibc sleeps for ever on a word of its stack.
      const auto refused = process_.history.refused_locks.find(RecordedTid{thread_.tid});
      if (refused != process_.history.refused_locks.end() && is_in_innermost_frames()) {
        return inheriting_mutex(refused->second);
      }
      // In musl the word comes second. It holds EBUSY where the type of mutex needs no owner.
      const bool is_musl = (expected_ & FUTEX_WAITERS) != 0 && word_.value() % 8 == 4;
      const bool has_owner =
          (expected_ & FUTEX_WAITERS) != 0 && (expected_ & FUTEX_TID_MASK) != EBUSY;
      return mutex_at(is_musl ? word_ - 4 : word_, has_owner ? expected_ : 0);
    }
    if (is_within("pthread_cond_")) {
      // In musl each waiter has a word of its own.
      if (is_in_innermost_frames()) return {{"condition", "waits for a condition variable"}};
      return on_object("condition", "condition variable", word_);
    }
    if (is_within("sem_")) return on_object("semaphore", "semaphore", word_);
    if (is_within("pthread_barrier_")) return on_object("barrier", "barrier", word_);
    return on_object("futex", "futex", word_);
  }

 private:
  // Among the frames of the library, with any underscores or "new_" in front.
  bool is_within(std::string_view function) const {
    const std::size_t end =
        std::min<std::size_t>(thread_.stack.size(), thread_.own_frame.value_or(7) + 1);
    return std::any_of(
        thread_.stack.begin(), thread_.stack.begin() + end, [&](const StackFrame& frame) {
          if (!frame.function) return false;
          const std::size_t start = frame.function->find(function);
          return start == 0 || (start != std::string::npos && frame.function->starts_with("__"));
        });
  }

  bool is_in_innermost_frames() const {
    constexpr std::uint64_t kTheirSize = 256;
    return word_ - process_.threads.at(RecordedTid{thread_.tid}).sp() < kTheirSize;
  }

  // A joiner waits on a word of the other's control block, where the thread pointer points: its id
  // in glibc, a state near the start in musl.
  std::optional<RecordedTid> thread_that_owns_word() const {
    constexpr std::uint64_t kGlibcBlock = 0x900;
    constexpr std::uint64_t kMuslState = 0x60;
    for (const auto& [tid, registers] : process_.threads) {
      const bool is_id = expected_ == static_cast<std::uint32_t>(raw(tid));
      if (raw(tid) != thread_.tid &&
          word_ - registers.thread_pointer() < (is_id ? kGlibcBlock : kMuslState)) {
        return tid;
      }
    }
    return std::nullopt;
  }

  std::optional<std::uint32_t> owner_of_glibc_mutex() const {
    constexpr std::uint32_t kContended = 2;
    constexpr std::uint32_t kAllKindBits = 0x3ff;
    const std::optional<Mutex> mutex = read_value<Mutex>(process_.memory, word_);
    if (!mutex || mutex->owner == 0 || mutex->owner >= kPidLimit || mutex->users == 0 ||
        mutex->users >= kPidLimit || mutex->kind > kAllKindBits) {
      return std::nullopt;
    }
    const bool is_robust = expected_ == (mutex->owner | FUTEX_WAITERS);
    const bool is_plain =
        expected_ == kContended && !is_within("pthread_cond_") && !is_within("pthread_barrier_");
    return is_robust || is_plain ? std::optional{mutex->owner} : std::nullopt;
  }

  ExplainedWait mutex_at(GuestAddress address, std::uint32_t owner_word) const {
    return held_by(on_object("mutex", "mutex", address).wait, owner_word & FUTEX_TID_MASK, "");
  }

  ExplainedWait inheriting_mutex(GuestAddress address) const {
    return mutex_at(address, read_value<std::uint32_t>(process_.memory, address).value_or(0));
  }

  // Readers wait on the phase, as does a writer for readers. Writers have a word for each other.
  ExplainedWait rwlock() const {
    constexpr std::uint32_t kReadPhase = 2;
    constexpr std::uint32_t kWritePhase = 3;
    constexpr int kReaderShift = 3;
    if (expected_ != kReadPhase && expected_ != kWritePhase)
      return on_object("rwlock", "rwlock", word_);
    const GuestAddress address = word_ - (word_.value() % 8 == 0 ? offsetof(Rwlock, phase_futex)
                                                                 : offsetof(Rwlock, writers_futex));
    ExplainedWait explained = on_object("rwlock", "rwlock", address);
    const std::optional<Rwlock> lock = read_value<Rwlock>(process_.memory, address);
    if (!lock) return explained;
    if (lock->writer != 0) return held_by(explained.wait, lock->writer, " for writing");
    if (const std::uint32_t readers = lock->readers >> kReaderShift; readers > 0) {
      explained.wait.text +=
          readers == 1 ? ", which a reader holds" : fmt::format(", which {} readers hold", readers);
    }
    return explained;
  }

  ExplainedWait on_object(const char* kind, std::string_view noun, GuestAddress address) const {
    ThreadWait wait{kind};
    wait.variable = process_.modules.name_object(process_.files, address, kLargestLock);
    wait.text = fmt::format("waits {}for the {} {}", has_time_limit_ ? "with a time limit " : "",
                            noun, wait.variable.value_or(fmt::format("at {:#x}", address.value())));
    return {std::move(wait)};
  }

  ExplainedWait held_by(ThreadWait wait, std::uint32_t id, std::string_view how) const {
    if (id == 0 || id >= kPidLimit) return {std::move(wait)};
    const int owner = static_cast<int>(id);
    if (owner == thread_.tid) {
      wait.text += fmt::format(", which it holds itself{}", how);
    } else {
      wait.text += fmt::format(", which thread {} holds{}", owner, how);
    }
    if (!process_.threads.contains(RecordedTid{owner})) {
      wait.text += "; that thread has ended, or is in another process";
    }
    return ended_by(std::move(wait), owner);
  }

  ExplainedWait ended_by(ThreadWait wait, int thread) const {
    wait.on = {thread};
    return {std::move(wait), has_time_limit_ ? std::nullopt : std::optional{thread}};
  }

  const StoppedProcess& process_;
  const ThreadReport& thread_;
  GuestAddress word_;
  int operation_;
  std::uint32_t expected_;
  bool has_time_limit_;
};

}  // namespace

ExplainedWait explain_futex_wait(const StoppedProcess& process, const ThreadReport& thread,
                                 const Call& call) {
  return FutexWait{process, thread, call}.explain();
}

}  // namespace drec::reporting
