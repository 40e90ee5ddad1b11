// The table's sizes against the kernel's headers. It includes nothing of libc's that they clash
// with, and so no test framework either.
#include "syscalls/x86_64/kernel_types.h"

#include <asm/siginfo.h>
#include <asm/signal.h>
#include <asm/stat.h>
#include <asm/statfs.h>
#include <linux/capability.h>
#include <linux/eventpoll.h>
#include <linux/filter.h>
#include <linux/mqueue.h>
#include <linux/msg.h>
#include <linux/poll.h>
#include <linux/resource.h>
#include <linux/sem.h>
#include <linux/shm.h>
#include <linux/stat.h>
#include <linux/sysinfo.h>
#include <linux/time.h>
#include <linux/times.h>
#include <linux/timex.h>
#include <linux/uio.h>
#include <linux/utime.h>
#include <linux/utsname.h>

#include "syscalls/pointer_lists.h"

namespace drec::rows {

static_assert(sizeof(KernelFlock) == sizeof(struct flock));
static_assert(sizeof(KernelStat) == sizeof(struct stat));
static_assert(sizeof(KernelStatfs) == sizeof(struct statfs));
static_assert(sizeof(KernelStatx) == sizeof(struct statx));
static_assert(sizeof(KernelUtimbuf) == sizeof(struct utimbuf));
static_assert(sizeof(KernelEpollEvent) == sizeof(struct epoll_event));
static_assert(sizeof(KernelPollfd) == sizeof(struct pollfd));
static_assert(sizeof(KernelSockFilter) == sizeof(struct sock_filter));
static_assert(sizeof(KernelSockFprog) == sizeof(struct sock_fprog));
static_assert(sizeof(KernelIovec) == sizeof(struct iovec));
static_assert(sizeof(KernelItimerspec) == sizeof(struct __kernel_itimerspec));
static_assert(sizeof(KernelItimerval) == sizeof(struct itimerval));
static_assert(sizeof(KernelTimespec) == sizeof(struct __kernel_timespec));
static_assert(sizeof(KernelTimeval) == sizeof(struct __kernel_old_timeval));
static_assert(sizeof(KernelTimex) == sizeof(struct __kernel_timex));
static_assert(sizeof(KernelTimezone) == sizeof(struct timezone));
static_assert(sizeof(KernelTms) == sizeof(struct tms));
static_assert(sizeof(KernelSigaction) == sizeof(struct sigaction));
static_assert(sizeof(KernelSigevent) == sizeof(struct sigevent));
static_assert(sizeof(KernelSiginfo) == sizeof(struct siginfo));
static_assert(sizeof(KernelStack) == sizeof(struct sigaltstack));
static_assert(sizeof(KernelCapData) == sizeof(struct __user_cap_data_struct));
static_assert(sizeof(KernelCapHeader) == sizeof(struct __user_cap_header_struct));
static_assert(sizeof(KernelRlimit) == sizeof(struct rlimit64));
static_assert(sizeof(KernelRusage) == sizeof(struct rusage));
static_assert(sizeof(KernelSysinfo) == sizeof(struct sysinfo));
static_assert(sizeof(KernelUtsname) == sizeof(struct new_utsname));
static_assert(sizeof(KernelMqAttr) == sizeof(struct mq_attr));
static_assert(sizeof(KernelMsginfo) == sizeof(struct msginfo));
static_assert(sizeof(KernelMsqidDs) == sizeof(struct msqid64_ds));
static_assert(sizeof(KernelSembuf) == sizeof(struct sembuf));
static_assert(sizeof(KernelSemidDs) == sizeof(struct semid64_ds));
static_assert(sizeof(KernelSeminfo) == sizeof(struct seminfo));
static_assert(sizeof(KernelShmidDs) == sizeof(struct shmid64_ds));
static_assert(sizeof(KernelShmLimits) == sizeof(struct shminfo64));
static_assert(sizeof(KernelShmUsage) == sizeof(struct shm_info));
static_assert(sizeof(KernelSigset) == sizeof(sigset_t));
static_assert(kMaxIovecs == UIO_MAXIOV);

}  // namespace drec::rows
