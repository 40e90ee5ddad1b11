#include "drec/doctor.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/kernel_features.h"
#include "workflows/doctor/checks.h"

namespace drec {
namespace doctoring {

Check conclude(const Topic& topic, const Result<std::string>& outcome) {
  Check check{std::string{topic.name}, static_cast<bool>(outcome), topic.required, {}, {}, {}};
  check.effect = check.ok ? topic.with : topic.without;
  check.finding = check.ok ? *outcome : outcome.error().message;
  if (check.ok) return check;
  check.remedy = topic.remedy;
  constexpr std::string_view kSeparator = "; ";
  if (const std::size_t end = check.finding.find(kSeparator); end != std::string::npos) {
    check.remedy = check.finding.substr(end + kSeparator.size());
    check.finding.erase(end);
  }
  return check;
}

Check leave_untried(const Topic& topic, std::string_view obstacle) {
  return {.name = std::string{topic.name},
          .ok = false,
          .required = topic.required,
          .finding = fmt::format("not tried, for want of {}", obstacle),
          .effect = "unknown",
          .remedy = {},
          .tried = false};
}

}  // namespace doctoring

Result<Checkup> doctor() {
  using namespace doctoring;
  DREC_TRY(check_disabled_features());
  Checkup checkup{.checks = check_system()};
  std::ranges::move(check_surroundings(), std::back_inserter(checkup.checks));
  std::ranges::move(check_round_trip(checkup.checks), std::back_inserter(checkup.checks));
  checkup.works = std::ranges::all_of(
      checkup.checks, [](const Check& check) { return check.ok || !check.required; });
  return checkup;
}

}  // namespace drec
