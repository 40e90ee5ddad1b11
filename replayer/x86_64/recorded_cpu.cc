#include "replayer/x86_64/recorded_cpu.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.h"
#include "base/kernel_features.h"
#include "base/text.h"
#include "base/x86_64/cpu_features.h"

namespace drec {

Result<> check_cpu_can_replay(const LogHeader& header) {
  if (!may_use(KernelFeature::kCpuCheck)) return {};
  const std::span<const CpuFeature> known = known_cpu_features();
  std::vector<std::string_view> lacking;
  std::vector<std::string> unknown;
  for (const std::string& name : header.cpu_features) {
    const auto feature = std::ranges::find(known, name, &CpuFeature::name);
    if (feature == known.end()) {
      unknown.push_back(printable(name));
    } else if (!cpu_has(*feature)) {
      lacking.push_back(name);
    }
  }
  constexpr std::string_view kLastResort = "DREC_DISABLE=cpu-check tries all the same";
  if (!lacking.empty()) {
    const CpuLevel level = highest_cpu_level();
    return make_error(ErrorKind::kUnsupportedCpu,
                      "cannot replay: this CPU lacks {}, which the guest was offered; replay on a "
                      "CPU like the one that recorded ({}), or record again {} ({})",
                      fmt::join(lacking, ", "), printable(header.cpu),
                      level == CpuLevel::kNative ? std::string{"on this one"}
                                                 : fmt::format("with --cpu {}", name_of(level)),
                      kLastResort);
  }
  if (unknown.empty()) return {};
  return make_error(ErrorKind::kUnsupportedCpu,
                    "cannot replay: this drec cannot tell whether the CPU has {}, which the guest "
                    "was offered; use drec {} or later ({})",
                    fmt::join(unknown, ", "), printable(header.drec_version), kLastResort);
}

std::optional<std::string> blame_other_cpu(const LogHeader& header) {
  if (header.cpu == cpu_brand()) return std::nullopt;
  return fmt::format(
      "an instruction whose result differs between this CPU and the one that "
      "recorded ({})",
      printable(header.cpu));
}

}  // namespace drec
