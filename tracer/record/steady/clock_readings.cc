#include "tracer/record/steady/clock_readings.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/times.h>

#include "tracer/record/clocks/guest_values.h"
#include "tracer/record/clocks/time_values.h"
#include "tracer/record/steady/timers.h"

namespace drec {
namespace {

using std::chrono::seconds;

constexpr std::chrono::milliseconds kClockTick{10};  // USER_HZ is 100.

std::int64_t replace_times(const StoppedGuest& guest, std::uint64_t address) {
  const VirtualClock& clock = look_at_clock(guest);
  tms times{};
  times.tms_utime = clock.cpu_time() / kClockTick;
  times.tms_cutime = guest.task.steady->process->cpu_time_of_children / kClockTick;
  overwrite(guest, address, times);
  return clock.reading(CLOCK_MONOTONIC) / kClockTick;
}

// That of an idle machine.
void replace_system_state(const StoppedGuest& guest, std::uint64_t address) {
  std::optional<struct sysinfo> state = load<struct sysinfo>(guest, address);
  if (!state) return;
  state->uptime = look_at_clock(guest).reading(CLOCK_BOOTTIME) / seconds{1};
  for (auto& average : state->loads) average = 0;
  state->freeram = state->totalram / 2;
  state->sharedram = state->bufferram = 0;
  state->freeswap = state->totalswap;
  state->procs = 1;
  overwrite(guest, address, *state);
}

}  // namespace

const VirtualClock& look_at_clock(const StoppedGuest& guest) {
  SteadyProcess& process = *guest.task.steady->process;
  catch_up_with_timers(process);
  if (process.has_followed_real_time) guest.recorder.steady->noise.add(Noise::kRealTime);
  process.clock.tick();
  return process.clock;
}

std::uint32_t steady_core(const StoppedGuest& guest) {
  cpu_set_t allowed = guest.recorder.cores.allowed();
  if (guest.recorder.guests_set_affinity) {
    guest.recorder.cores.release(guest.task.tid);
    sched_getaffinity(raw(guest.task.tid), sizeof allowed, &allowed);
  }
  for (std::uint32_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) return core;
  }
  return 0;
}

std::int64_t replace_readings(const StoppedGuest& guest, const Call& call, std::int64_t result) {
  if (is_error(result)) return result;
  const int first = static_cast<int>(call.args[0]);
  switch (call.number) {
    case SYS_clock_gettime:
      overwrite(guest, call.args[1], to_timespec(look_at_clock(guest).reading(first)));
      break;
    case SYS_gettimeofday:
      overwrite(guest, call.args[0], to_timeval(look_at_clock(guest).reading(CLOCK_REALTIME)));
      break;
    case SYS_time:
      result = look_at_clock(guest).reading(CLOCK_REALTIME) / seconds{1};
      overwrite(guest, call.args[0], result);
      break;
    case SYS_times:
      return replace_times(guest, call.args[0]);
    case SYS_getrusage:
      replace_usage(guest, call.args[1],
                    first == RUSAGE_CHILDREN ? guest.task.steady->process->cpu_time_of_children
                                             : look_at_clock(guest).cpu_time());
      break;
    case SYS_sysinfo:
      replace_system_state(guest, call.args[0]);
      break;
    case SYS_getcpu:
      overwrite(guest, call.args[0], steady_core(guest));
      overwrite(guest, call.args[1], std::uint32_t{0});
      break;
    default:
      break;
  }
  return result;
}

void replace_usage(const StoppedGuest& guest, std::uint64_t address, Duration cpu_time) {
  rusage usage{};
  usage.ru_utime = to_timeval(cpu_time);
  overwrite(guest, address, usage);
}

}  // namespace drec
