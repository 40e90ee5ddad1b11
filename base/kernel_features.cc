#include "base/kernel_features.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

// In the order of the enumerators.
constexpr std::array<std::string_view, static_cast<int>(KernelFeature::kWriteTracking) + 1>
    kFeatureNames{"cpu-check",    "cpuid-faulting",   "debug-registers", "own-traps",
                  "pagemap-scan", "process-vm",       "ptrace-dispatch", "quick-scan",
                  "short-slices", "syscall-dispatch", "thread-pidfd",    "write-tracking"};
static_assert(!kFeatureNames.back().empty());

std::vector<std::string_view> disabled_names() {
  const char* variable = secure_getenv("DREC_DISABLE");
  std::vector<std::string_view> names;
  for (std::string_view rest = variable != nullptr ? variable : ""; !rest.empty();) {
    const std::string_view name = rest.substr(0, rest.find(','));
    if (!name.empty()) names.push_back(name);
    rest.remove_prefix(std::min(name.size() + 1, rest.size()));
  }
  return names;
}

}  // namespace

std::string_view name_of(KernelFeature feature) { return kFeatureNames[static_cast<int>(feature)]; }

bool may_use(KernelFeature feature) {
  return std::ranges::count(disabled_names(), name_of(feature)) == 0;
}

Result<> check_disabled_features() {
  for (const std::string_view name : disabled_names()) {
    if (std::ranges::count(kFeatureNames, name) != 0) continue;
    return make_error(ErrorKind::kInvalidArgument, "DREC_DISABLE names {}; choose from {}",
                      quoted_text(name), fmt::join(kFeatureNames, ","));
  }
  return {};
}

}  // namespace drec
