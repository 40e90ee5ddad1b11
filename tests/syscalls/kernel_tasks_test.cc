// The rows of tasks, their memory and IPC against the running kernel. A container may refuse
// those that are only attempted.
#include <asm/prctl.h>
#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/keyctl.h>
#include <mqueue.h>
#include <sys/mman.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/uio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <ostream>

#include "tests/syscalls/kernel_probe.h"

namespace drec::test {
namespace {

TEST_CASE_FIXTURE(KernelProbe, "questions about a task fill their structs") {
  CHECK(call(SYS_uname, out<utsname>()).written == sizeof(utsname));
  call(SYS_sysinfo, out<struct sysinfo>());
  call(SYS_getrusage, RUSAGE_SELF, out<rusage>());
  call(SYS_getrlimit, RLIMIT_CORE, out<rlimit>());
  auto* limit = out<rlimit>();
  call(SYS_prlimit64, 0, RLIMIT_CORE, nullptr, limit);
  call(SYS_prlimit64, 0, RLIMIT_CORE, in_struct(*limit), out<rlimit>());
  call(SYS_getresuid, out<int>(), out<int>(), out<int>());
  call(SYS_getresgid, out<int>(), out<int>(), out<int>());
  CHECK(call(SYS_getgroups, kGarbage, out(4)).written == 0);
  call(SYS_getgroups, 1024, out<int[1024]>());
  call(SYS_getcpu, out<int>(), out<int>());
  call(SYS_getrandom, out(300), 300, 0);
  call(SYS_get_robust_list, 0, out<long>(), out<long>());
  call(SYS_arch_prctl, ARCH_GET_FS, out<long>());
}

TEST_CASE_FIXTURE(KernelProbe, "the scheduler's structs have the size that the call states") {
  char* mask = out(1024);
  const Probed probed = call(SYS_sched_getaffinity, 0, kGarbage | 1024, mask);
  CHECK(probed.written == probed.result);
  call(SYS_sched_setaffinity, 0, probed.written, in({mask, probed.written}));
  call(SYS_sched_getparam, 0, out<int>());
  call(SYS_sched_rr_get_interval, 0, out<timespec>());
  call(SYS_sched_getattr, 0, out(48), 48, 0);
  call(SYS_sched_getattr, 0, out(200), 200, 0);
  CHECK(attempt(SYS_sched_setattr, 0, in_struct(std::array<int, 12>{1}), 0).result == -E2BIG);
}

TEST_CASE_FIXTURE(KernelProbe, "prctl is described by its option") {
  char* name = out(16);
  CHECK(call(SYS_prctl, kGarbage | PR_GET_NAME, name).written == 16);
  call(SYS_prctl, PR_SET_NAME, in("with no NUL yet"));
  call(SYS_prctl, PR_SET_NAME, name);
  call(SYS_prctl, PR_GET_PDEATHSIG, out<int>());
  call(SYS_prctl, PR_GET_CHILD_SUBREAPER, out<int>());
  attempt(SYS_prctl, PR_GET_TID_ADDRESS, out<long>());
  constexpr int kGetAuxv = 0x41555856;
  for (const int size : {24, 4096}) attempt(SYS_prctl, kGetAuxv, out(size), size, 0, 0);
  for (const int option : {PR_GET_DUMPABLE, PR_GET_KEEPCAPS, PR_GET_SECUREBITS, PR_GET_TIMERSLACK,
                           PR_GET_NO_NEW_PRIVS, PR_GET_THP_DISABLE, PR_MCE_KILL_GET}) {
    call(SYS_prctl, option, 0, 0, 0, 0);
  }
}

TEST_CASE_FIXTURE(KernelProbe, "capget's version decides its size, and is corrected if unknown") {
  const auto header = [&](std::uint32_t version) {
    return in_struct(__user_cap_header_struct{version, 0});
  };
  CHECK(call(SYS_capget, header(_LINUX_CAPABILITY_VERSION_1), out(12)).written == 4 + 12);
  CHECK(call(SYS_capget, header(_LINUX_CAPABILITY_VERSION_3), out(24)).written == 4 + 24);
  CHECK(call(SYS_capget, header(0), nullptr).written == 4);
  CHECK(attempt(SYS_capget, header(0), out(24)).written == 4);
}

TEST_CASE_FIXTURE(KernelProbe, "mincore writes a byte a page, even before a hole") {
  auto* pages = static_cast<char*>(
      mmap(nullptr, 4 * kPageSize, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  CHECK(call(SYS_mincore, pages, 2 * kPageSize + 1, out(3)).written == 3);
  char* residency = out(4);
  munmap(pages + 2 * kPageSize, kPageSize);
  CHECK(attempt(SYS_mincore, pages, 4 * kPageSize, residency).result == -ENOMEM);
  attempt(SYS_move_pages, 0, 1, in_struct(pages), nullptr, out<int>(), 0);
  attempt(SYS_get_mempolicy, out<int>(), out(128), 1025, nullptr, 0);
  attempt(SYS_get_mempolicy, out<int>(), out(136), 1026, nullptr, 0);
  munmap(pages, 2 * kPageSize);
  munmap(pages + 3 * kPageSize, kPageSize);
}

TEST_CASE_FIXTURE(KernelProbe, "reading a process fills the local buffers") {
  const iovec remote{const_cast<char*>("0123456789"), 10};
  const std::array<iovec, 2> local{{{out(4), 4}, {out(20), 20}}};
  CHECK(
      call(SYS_process_vm_readv, getpid(), in_struct(local), 2, in_struct(remote), 1, 0).written ==
      10);
}

TEST_CASE_FIXTURE(KernelProbe, "System V objects are described by their command") {
  const std::int64_t memory = call(SYS_shmget, IPC_PRIVATE, 100, 0600).result;
  auto* status = out<shmid_ds>();
  call(SYS_shmctl, memory, IPC_STAT, status);
  call(SYS_shmctl, memory, IPC_SET, in_struct(*status));
  call(SYS_shmctl, memory, IPC_RMID);
  call(SYS_shmctl, 0, IPC_INFO, out<shminfo>());
  call(SYS_shmctl, 0, SHM_INFO, out<shm_info>());

  const std::int64_t set = call(SYS_semget, IPC_PRIVATE, 3, 0600).result;
  call(SYS_semtimedop, set, in_struct(sembuf{1, 1, 0}), kGarbage | 1, in_struct(timespec{}));
  call(SYS_semctl, set, 0, IPC_STAT, out<semid_ds>());
  CHECK(call(SYS_semctl, set, 1, GETVAL).result == 1);
  call(SYS_semctl, set, 0, IPC_RMID);
  call(SYS_semctl, 0, 0, SEM_INFO, out<seminfo>());

  const std::int64_t queue = call(SYS_msgget, IPC_PRIVATE, 0600).result;
  for (int i = 0; i < 2; ++i) call(SYS_msgsnd, queue, in_struct(std::array<long, 2>{1, 2}), 8, 0);
  CHECK(call(SYS_msgrcv, queue, out(8 + 64), 64, 0, 0).written == 8 + 8);
  CHECK(call(SYS_msgrcv, queue, out(8), 0, 0, MSG_NOERROR).written == 8);
  call(SYS_msgctl, queue, IPC_STAT, out<msqid_ds>());
  call(SYS_msgctl, queue, IPC_RMID);
  call(SYS_msgctl, 0, MSG_INFO, out<msginfo>());
}

TEST_CASE_FIXTURE(KernelProbe, "a message queue writes a message and its priority") {
  const std::string name = "drec-test-" + std::to_string(getpid());
  const Probed opened = attempt(SYS_mq_open, text(name), O_RDWR | O_CREAT | O_EXCL, 0600,
                                in_struct(mq_attr{0, 1, 64, 0, {}}));
  if (opened.result < 0) return;
  const int queue = own(static_cast<int>(opened.result));
  call(SYS_mq_unlink, text(name));
  call(SYS_mq_timedsend, queue, in("abc"), 3, 5, in_struct(timespec{}));
  CHECK(call(SYS_mq_timedreceive, queue, out(64), 64, out<int>(), nullptr).written == 3 + 4);
  call(SYS_mq_getsetattr, queue, in_struct(mq_attr{}), out<mq_attr>());
}

TEST_CASE_FIXTURE(KernelProbe, "a key's size may exceed the room for it") {
  const std::int64_t key =
      attempt(SYS_add_key, text("user"), text("drec"), in("value"), 5, KEY_SPEC_THREAD_KEYRING)
          .result;
  if (key < 0) return;
  CHECK(call(SYS_keyctl, KEYCTL_READ, key, out(64), 64).written == 5);
  CHECK(call(SYS_keyctl, KEYCTL_READ, key, out(2), 2).result == 5);
  call(SYS_keyctl, KEYCTL_DESCRIBE, key, out(256), 256);
}

}  // namespace
}  // namespace drec::test
