#include "tracer/record/steady/beginnings.h"

#include <elf.h>
#include <sched.h>
#include <sys/personality.h>
#include <sys/syscall.h>

#include <cstdlib>

#include "base/error.h"
#include "base/process_maps.h"
#include "tracer/record/steady/steady_state.h"

namespace drec {
namespace {

// A container may have refused the flag, and a set-uid program loses it.
bool has_fixed_layout(LiveTid task) {
  const Result<std::string> flags = read_whole_file(proc_path(task, "personality"));
  if (flags && (std::strtoul(flags->c_str(), nullptr, 16) & ADDR_NO_RANDOMIZE) != 0) return true;
  const Result<std::string> setting = read_whole_file("/proc/sys/kernel/randomize_va_space");
  return setting && setting->starts_with('0');
}

// The C library makes its stack canary and its pointer guard of them.
Result<> fix_first_random_bytes(const StoppedGuest& guest) {
  constexpr std::size_t kCount = 16;
  const GuestAddress bytes{DREC_TRY(read_auxiliary_value(guest.task.tid, AT_RANDOM))};
  if (bytes.is_null()) return {};
  return guest.space.memory.write(bytes, guest.task.steady->random.take(kCount));
}

}  // namespace

std::shared_ptr<SteadyTask> steady_child(const StoppedGuest& parent, LiveTid child,
                                         std::uint64_t clone_flags) {
  SteadyTask& maker = *parent.task.steady;
  auto made = std::make_shared<SteadyTask>(SteadyTask{.random = maker.random.for_next_child()});
  if ((clone_flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM) {
    parent.recorder.steady->noise.add(Noise::kThreads);
  }
  if ((clone_flags & CLONE_THREAD) != 0) {
    made->process = maker.process;
    return made;
  }
  made->process->clock = maker.process->clock.for_child();
  made->process->has_followed_real_time = maker.process->has_followed_real_time;
  maker.process->children[child] = made->process;
  return made;
}

Result<> steady_program(const StoppedGuest& guest) {
  if (!has_fixed_layout(guest.task.tid)) guest.recorder.steady->noise.add(Noise::kLayout);
  // Exec has deleted these.
  std::erase_if(guest.task.steady->process->timers,
                [](const auto& timer) { return timer.first.first == SYS_timer_settime; });
  return fix_first_random_bytes(guest);
}

}  // namespace drec
