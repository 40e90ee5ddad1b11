#include "tracer/control/filter_program.h"

#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "base/error.h"

namespace drec {

Result<> impose_filter(Injector& injector, const GuestRuntime& runtime,
                       const FilterProgram& program) {
  const ByteView code{reinterpret_cast<const std::uint8_t*>(program.data()),
                      program.size() * sizeof(sock_filter)};
  const GuestAddress placed = runtime.place_in_scratch(code, sizeof(sock_fprog));
  const sock_fprog header{static_cast<std::uint16_t>(program.size()),
                          reinterpret_cast<sock_filter*>(placed.value())};
  DREC_TRY(injector.require("set no_new_privs", SYS_prctl, PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
  // Without SPEC_ALLOW, kernels before 5.16 slow a filtered process down against speculation.
  DREC_TRY(injector.require("install a seccomp filter", SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                            runtime.place_in_scratch(bytes_of(header))));
  return {};
}

}  // namespace drec
