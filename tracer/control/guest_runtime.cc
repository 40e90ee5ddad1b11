#include "tracer/control/guest_runtime.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>

#include "base/error.h"
#include "base/process_maps.h"
#include "preload/images.h"
#include "tracer/control/injector.h"
#include "tracer/control/x86_64/bootstrap_pass.h"
#include "tracer/control/x86_64/instructions.h"

namespace drec {
namespace {

constexpr GuestAddress kSharedState = kRuntimeCode.end();
constexpr Range kSharedRange = Range::between(kSharedState, kRuntimeArea.end());
constexpr std::uint64_t kPass = std::uint64_t{kBootstrapPass} << 32;

struct AreaFile {
  Descriptor file;
  std::uint64_t guest_descriptor;
};

// The guest makes the file and drec opens it, since the guest may lack the right to do the reverse.
Result<AreaFile> create_area(Injector& injector, GuestAddress name) {
  const std::uint64_t number = DREC_TRY(injector.require(
      "create the runtime's memory", SYS_memfd_create, name, MFD_CLOEXEC, 0, 0, kPass));
  Descriptor file =
      DREC_TRY(Descriptor::open(proc_path(injector.tid(), fmt::format("fd/{}", number)), O_RDWR));
  if (ftruncate(file.get(), kRuntimeArea.size) != 0) {
    return system_failure("set aside 2 MiB for the runtime");
  }
  return AreaFile{std::move(file), number};
}

Result<AreaFile> map_area(Injector injector, GuestAddress name) {
  AreaFile area = DREC_TRY(create_area(injector, name));
  DREC_TRY(area.file.write_at(0, runtime_image()));
  const std::int64_t mapped = DREC_TRY(
      injector.attempt(SYS_mmap, kRuntimeArea.start, kRuntimeArea.size, PROT_READ | PROT_EXEC,
                       MAP_SHARED | MAP_FIXED_NOREPLACE, kPass | area.guest_descriptor, 0));
  if (mapped == -EEXIST) {
    return failure("the program lies at {:#x}, where drec's runtime must; build it with -fPIE -pie",
                   kRuntimeArea.start.value());
  }
  if (is_error(mapped)) return system_failure("map the runtime", static_cast<int>(-mapped));
  return area;
}

}  // namespace

Result<GuestRuntime> GuestRuntime::load(StoppedTask& task, const RemoteMemory& memory,
                                        RuntimeMode mode) {
  // Until the runtime is there, borrow the start of the page that the task is about to run.
  constexpr char kName[] = "drec";
  Bytes bootstrap = call_instruction();
  bootstrap.insert(bootstrap.end(), std::begin(kName), std::end(kName));
  const GuestAddress borrowed = DREC_TRY(task.registers()).ip().page_start();
  const Bytes original = memory.read_some({borrowed, bootstrap.size()});
  DREC_TRY(memory.write(borrowed, bootstrap));
  const AreaFile area =
      DREC_TRY(map_area(Injector{task, borrowed}, borrowed + kCallInstructionSize));
  DREC_TRY(memory.write(borrowed, original));

  Injector injector{task};
  DREC_TRY(injector.require("make the runtime's state writable", SYS_mprotect, kSharedRange.start,
                            kSharedRange.size, PROT_READ | PROT_WRITE));
  DREC_TRY(injector.require("close the runtime's memory", SYS_close, area.guest_descriptor));
  return share(area.file, mode);
}

// The code stays as it is mapped, since nothing changes it.
Result<GuestRuntime> GuestRuntime::load_anew(StoppedTask& fork, RuntimeMode mode) {
  Injector injector{fork};
  const AreaFile area = DREC_TRY(create_area(injector, runtime_landmarks().area_name));
  DREC_TRY(injector.require("map the runtime's state", SYS_mmap, kSharedRange.start,
                            kSharedRange.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                            area.guest_descriptor, kRuntimeCode.size));
  DREC_TRY(injector.require("close the runtime's memory", SYS_close, area.guest_descriptor));
  return share(area.file, mode);
}

Result<GuestRuntime> GuestRuntime::share(const Descriptor& area, RuntimeMode mode) {
  GuestRuntime runtime{DREC_TRY(Mapping::share(area, kRuntimeArea.size))};
  runtime.shared().running_frame =
      kSharedState + offsetof(SharedState, task) + offsetof(TaskState, frame);
  runtime.shared().mode = mode;
  return runtime;
}

SharedState& GuestRuntime::shared() const {
  return *reinterpret_cast<SharedState*>(area_->bytes().data() + kRuntimeCode.size);
}

GuestAddress GuestRuntime::scratch_address() {
  return kSharedState + offsetof(SharedState, scratch);
}

GuestAddress GuestRuntime::place_in_scratch(ByteView bytes, std::size_t offset) const {
  std::copy(bytes.begin(), bytes.end(), shared().scratch.begin() + offset);
  return scratch_address() + offset;
}

}  // namespace drec
