#include "tracer/control/guest_runtime.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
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

Result<std::int64_t> create_file(Injector& injector, GuestAddress name) {
  return injector.attempt(SYS_memfd_create, name, MFD_CLOEXEC, 0, 0, kPass);
}

// The guest makes the file and drec opens it, since the guest may lack the right to do the reverse.
Result<AreaFile> open_area(const Injector& injector, std::int64_t created) {
  if (is_error(created)) {
    return system_failure("create the runtime's memory", static_cast<int>(-created));
  }
  const auto number = static_cast<std::uint64_t>(created);
  Descriptor file =
      DREC_TRY(Descriptor::open(proc_path(injector.tid(), fmt::format("fd/{}", number)), O_RDWR));
  if (ftruncate(file.get(), kRuntimeArea.size) != 0) {
    return system_failure("set aside 2 MiB for the runtime");
  }
  return AreaFile{std::move(file), number};
}

Result<AreaFile> map_area(Injector injector, GuestAddress name) {
  AreaFile area = DREC_TRY(open_area(injector, DREC_TRY(create_file(injector, name))));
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

// A System V segment is the only memory that can be shared with a guest that has no descriptor
// free.
Result<Mapping> share_by_segment(Injector& guest) {
  constexpr std::string_view kDoing = "share memory with a fork that has no descriptor free";
  const Descriptor place = DREC_TRY(Descriptor::create_in_memory("drec"));
  Mapping area = DREC_TRY(Mapping::share(place, kRuntimeArea.size));
  const int id = shmget(IPC_PRIVATE, kSharedRange.size, S_IRUSR | S_IWUSR);
  if (id < 0) return system_failure(kDoing);
  std::uint8_t* state = area.bytes().data() + kRuntimeCode.size;
  const bool is_attached = shmat(id, state, SHM_REMAP) == state;
  shmctl(id, IPC_RMID, nullptr);  // It lasts while it is attached.

  shmid_ds segment{};
  struct stat owner {};
  if (!is_attached || shmctl(id, IPC_STAT, &segment) != 0 ||
      stat(proc_path(guest.tid(), "").c_str(), &owner) != 0) {
    return system_failure(kDoing);
  }
  segment.shm_perm.uid = owner.st_uid;  // The guest may have changed its user.
  if (shmctl(id, IPC_SET, &segment) != 0) return system_failure(kDoing);
  DREC_TRY(guest.require(kDoing, SYS_shmat, id, kSharedRange.start, SHM_REMAP));
  // In another IPC namespace the id would name another segment.
  if (shmctl(id, IPC_STAT, &segment) != 0 || segment.shm_nattch < 2) {
    return system_failure(kDoing, EINVAL);
  }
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
  return start(DREC_TRY(Mapping::share(area.file, kRuntimeArea.size)), mode);
}

// The code stays as it is mapped, since nothing changes it.
Result<GuestRuntime> GuestRuntime::load_anew(StoppedTask& fork, RuntimeMode mode) {
  Injector injector{fork};
  const std::int64_t created = DREC_TRY(create_file(injector, runtime_landmarks().area_name));
  if (created == -EMFILE) return start(DREC_TRY(share_by_segment(injector)), mode);
  const AreaFile area = DREC_TRY(open_area(injector, created));
  DREC_TRY(injector.require("map the runtime's state", SYS_mmap, kSharedRange.start,
                            kSharedRange.size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                            area.guest_descriptor, kRuntimeCode.size));
  DREC_TRY(injector.require("close the runtime's memory", SYS_close, area.guest_descriptor));
  return start(DREC_TRY(Mapping::share(area.file, kRuntimeArea.size)), mode);
}

GuestRuntime GuestRuntime::start(Mapping area, RuntimeMode mode) {
  GuestRuntime runtime{std::move(area)};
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
