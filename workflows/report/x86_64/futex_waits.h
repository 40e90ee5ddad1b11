// Which lock or thread a futex stands for, by the layouts of glibc and musl on x86-64.
#pragma once

#include "workflows/report/waits.h"

namespace drec::reporting {

ExplainedWait explain_futex_wait(const StoppedProcess& process, const ThreadReport& thread,
                                 const Call& call);

}  // namespace drec::reporting
