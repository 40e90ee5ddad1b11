#include "tracer/record/program_start.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"
#include "base/x86_64/own_traps.h"
#include "tracer/control/injector.h"
#include "tracer/control/x86_64/call_filter.h"
#include "tracer/control/x86_64/traps.h"
#include "tracer/record/calls/plans.h"
#include "tracer/record/chaos/chaos.h"
#include "tracer/record/domains/shared_files.h"
#include "tracer/record/domains/turns.h"
#include "tracer/record/faults/loader.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/new_code.h"
#include "tracer/record/signals/signal_delivery.h"
#include "tracer/record/steady/beginnings.h"
#include "tracer/record/tasks/membership.h"
#include "tracer/record/x86_64/virtual_cpu.h"

namespace drec {
namespace {

// The kernel keeps changing these pages, and only its own vDSO reads them.
bool is_kernel_data(const MapsEntry& entry) { return entry.name.starts_with("[vvar"); }
bool is_vsyscall_page(const MapsEntry& entry) { return entry.name == "[vsyscall]"; }

Result<> set_traps(StoppedGuest& guest, const std::vector<MapsEntry>& maps) {
  Injector injector{guest.stopped};
  AddressSpace& space = guest.space;
  std::optional<FilteredCalls>& filter = guest.task.filter;
  std::optional<FilteredCalls> wanted = filter;
  if (filter != FilteredCalls::kAllOutsideGate && !DREC_TRY(dispatch_calls(injector))) {
    wanted = FilteredCalls::kAllOutsideGate;
  } else if (!filter && std::any_of(maps.begin(), maps.end(), is_vsyscall_page)) {
    wanted = FilteredCalls::kVsyscalls;
  }
  if (wanted != filter) DREC_TRY(install_filter(injector, space.runtime, *wanted));
  filter = wanted;

  space.program_break = GuestAddress{DREC_TRY(injector.require("find the break", SYS_brk, 0))};
  // A kernel may have sealed them. That is harmless, since nothing leads there any more.
  for (auto entry = maps.begin(); entry != maps.end(); ++entry) {
    if (!is_kernel_data(*entry)) continue;
    const GuestAddress start = entry->range.start;
    while (entry + 1 != maps.end() && is_kernel_data(entry[1]) &&
           entry[1].range.start == entry->range.end())
      ++entry;
    DREC_TRY(injector.attempt(SYS_munmap, start, entry->range.end() - start));
  }
  // Last, since it makes each switch to the guest dearer until the supervisor does the same.
  space.cpuid_faulting = DREC_TRY(enable_cpuid_faulting(injector));
  return {};
}

// Exec has closed some.
DescriptorTable::Outputs outputs_still_open(const RecordedTask& task) {
  DescriptorTable::Outputs outputs = task.descriptors->outputs();
  std::erase_if(outputs, [&](const auto& output) {
    return !GuestDescriptor{task.tid, output.first}.status();
  });
  return outputs;
}

std::vector<std::string> arguments_of(LiveTid task) {
  const Result<std::string> all = read_whole_file(proc_path(task, "cmdline"));
  std::istringstream text{all ? all->substr(0, item::StartProgram::kMaxArgumentBytes) : ""};
  std::vector<std::string> arguments;
  for (std::string argument; std::getline(text, argument, '\0');) arguments.push_back(argument);
  return arguments;
}

// The kernel has cleared the part of a data segment's last page that belongs to the bss.
Result<> log_changed_pages(AddressSpace& space, const MapsEntry& entry, const MappedFile& file) {
  constexpr std::uint64_t kStep = 64 * kPageSize;
  for (std::uint64_t done = 0; done < entry.range.size; done += kStep) {
    const Range part = entry.range.intersection({entry.range.start + done, kStep});
    const Bytes in_memory = space.memory.read_some(part);
    Bytes in_file(in_memory.size());
    DREC_TRY(file.descriptor.read_at(entry.offset + done, in_file));
    for (std::size_t page = 0; page + kPageSize <= in_memory.size(); page += kPageSize) {
      if (!std::equal(&in_file[page], &in_file[page] + kPageSize, &in_memory[page])) {
        space.log_memory({part.start + page, kPageSize});
      }
    }
  }
  return {};
}

Result<> log_file_mapping(StoppedGuest& guest, const MapsEntry& entry) {
  // The link also reaches a program that was deleted, or that is a memfd.
  std::string path = proc_path(guest.task.tid, "exe");
  const std::optional<struct stat> program = status_of(path);
  if ((!program || program->st_ino != entry.inode) && link_target(path) != entry.name) {
    path = entry.name;
  }
  MappedFile* file = DREC_TRY(open_mapped_file(guest, path, entry.range, entry.offset));
  guest.space.log(item::MapMemory{.range = entry.range,
                                  .protection = entry.protection,
                                  .file = file->id,
                                  .offset = entry.offset});
  if ((entry.protection & PROT_WRITE) == 0) return {};
  return log_changed_pages(guest.space, entry, *file);
}

Result<> log_mapping(StoppedGuest& guest, const MapsEntry& entry, const Registers& registers) {
  if (is_kernel_data(entry) || is_vsyscall_page(entry)) return {};
  if (entry.inode != 0) return log_file_mapping(guest, entry);
  AddressSpace& space = guest.space;
  const bool is_stack = entry.range.contains(registers.sp());
  space.log(item::MapMemory{
      .range = entry.range, .protection = entry.protection, .grows_down = is_stack});
  if (is_stack) {
    const Range used = Range::between(registers.sp(), entry.range.end());
    DREC_TRY(limit_auxiliary_vector(space.memory, used, guest.recorder.cpu));
    space.log_memory(used);
  }
  if (entry.name != "[vdso]") return {};
  space.vdso = entry.range;
  // In place, so that every record of its address stays true, /proc/self/auxv too.
  Bytes image{vdso_image().begin(), vdso_image().end()};
  image.resize(entry.range.size);
  return space.edit(entry.range.start, image);
}

void warn_about_lost_privilege(StoppedGuest& guest, const std::string& path) {
  const std::optional<struct stat> program = status_of(proc_path(guest.task.tid, "exe"));
  if (!program) return;
  if (((program->st_mode & S_ISUID) != 0 && program->st_uid != geteuid()) ||
      ((program->st_mode & S_ISGID) != 0 && program->st_gid != getegid())) {
    guest.recorder.warnings.add(fmt::format(
        "{} is set-uid or set-gid, and may not get that privilege under drec", printable(path)));
  }
}

}  // namespace

Result<> start_program(Recorder& recorder, RecordedTask& task, StoppedTask& stopped) {
  const Registers registers = DREC_TRY(stopped.registers());
  const std::string path = link_target(proc_path(task.tid, "exe"));
  if (!is_64_bit(registers)) {
    return failure("the guest ran {}, a 32-bit program; drec records x86-64 programs only",
                   printable(path));
  }
  RemoteMemory memory = DREC_TRY(RemoteMemory::open(task.tid));
  const std::vector<MapsEntry> maps = DREC_TRY(read_maps(task.tid));
  OwnTraps::expect_stops();
  GuestRuntime runtime = DREC_TRY(GuestRuntime::load(stopped, memory, RuntimeMode::kRecord));
  AddressSpace& space = begin_space(recorder, task, std::move(memory), std::move(runtime), nullptr);
  task.descriptors = std::make_shared<DescriptorTable>(outputs_still_open(task));
  task.signal_actions->follow_exec();
  if (!recorder.is_perturbed()) space.patcher.learn_for(path);
  if (recorder.chaos) begin_program_in_chaos(task);
  begin_turn(task);
  recorder.cores.unpin(task.tid);
  recorder.cores.share(task.tid, space.domain.get());  // Starting a program is nothing but stops.

  StoppedGuest guest{recorder, task, space, stopped};
  DREC_TRY(set_traps(guest, maps));
  warn_about_lost_privilege(guest, path);
  if (task.steady) DREC_TRY(steady_program(guest));

  wait_for_ended_streams(recorder, space);
  const RecordedTid id = recorded(task.tid);
  space.log(item::StartProgram{id, id, path, space.cpuid_faulting, arguments_of(task.tid)});
  log_stack_limit(guest);
  for (const MapsEntry& entry : maps) DREC_TRY(log_mapping(guest, entry, registers));
  if (recorder.controls.faults != nullptr) DREC_TRY(await_program_entry(guest));
  for (const MapsEntry& entry : maps) {
    if (entry.inode != 0) DREC_TRY(prepare_new_code(guest, entry.range, entry.protection));
  }
  if (task.chaos) DREC_TRY(perturb_program(guest));
  DREC_TRY(log_new_context(guest, registers));
  DREC_TRY(claim_mapped_files(guest, {{}, UINT64_MAX}));
  task.activity = InGuest{};
  return {};
}

}  // namespace drec
