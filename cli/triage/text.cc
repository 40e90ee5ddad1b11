#include "cli/printing/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "cli/triage/forms.h"

namespace drec::cli {
namespace {

constexpr std::size_t kMostListed = 5;

std::string row(std::string_view label, std::string_view text) {
  return fmt::format("  {:<11}{}\n", label, text);
}

std::string describe_site(const CrashSite& site) {
  constexpr std::size_t kMostFrames = 6;
  const std::size_t most = site.role == "crashed" ? kMostFrames : 1;
  const auto is_location = [&](const StackFrame& frame) {
    return !site.location ||
           (frame.offset == site.location->offset && frame.function == site.location->function);
  };
  auto frame = std::ranges::find_if(site.stack, is_location);
  if (frame == site.stack.end()) frame = site.stack.begin();
  std::string text;
  for (std::size_t shown = 0; frame != site.stack.end() && shown < most; ++frame, ++shown) {
    text += row(shown == 0 ? site.role : "",
                (shown == 0 ? "in " : "from ") + harmless(describe_frame(*frame)));
    if (frame->function == "main" || frame->function == "LLVMFuzzerTestOneInput") break;
  }
  return text;
}

std::string describe_bucket(const Bucket& bucket, std::size_t number) {
  std::string text = fmt::format("{}. {}\n", number, harmless(bucket.crash.title));
  for (const CrashSite* site : sites_of(bucket.crash)) text += describe_site(*site);
  text += row("inputs", fmt::format("{}{}{}", bucket.inputs.size(),
                                    bucket.inputs.size() == 1 ? ": " : ", such as ",
                                    shell_quoted(bucket.example.native())));
  if (!bucket.minimized.empty()) {
    std::error_code ignored;
    text += row("minimized",
                fmt::format("{} ({})", shell_quoted(bucket.minimized.native()),
                            describe_size(std::filesystem::file_size(bucket.minimized, ignored))));
  }
  if (!bucket.log.empty()) text += row("log", shell_quoted(bucket.log.native()));
  return text + '\n';
}

template <typename Item, typename Describe>
std::string list(std::string_view heading, const std::vector<Item>& items, Describe describe) {
  if (items.empty()) return "";
  std::string text = fmt::format("{}: {}\n", heading, describe_inputs(items.size()));
  for (const Item& item : std::span{items}.first(std::min(items.size(), kMostListed))) {
    text += fmt::format("  {}\n", describe(item));
  }
  if (items.size() > kMostListed) {
    text += fmt::format("  and {} more, which --json lists\n", items.size() - kMostListed);
  }
  return text + '\n';
}

}  // namespace

std::vector<const CrashSite*> sites_of(const Crash& crash) {
  std::vector<const CrashSite*> sites{&crash.fault};
  for (const auto* site : {&crash.deallocation, &crash.origin, &crash.allocation}) {
    if (*site) sites.push_back(&**site);
  }
  return sites;
}

std::string describe_inputs(std::size_t count) {
  return fmt::format("{} input{}", count, count == 1 ? "" : "s");
}

std::string summarize(const Triage& triage) {
  std::size_t crashes = 0;
  for (const Bucket& bucket : triage.buckets) crashes += bucket.inputs.size();
  std::string text =
      crashes == 0 ? "no input crashes every time"
                   : fmt::format("{} in {} bucket{}", describe_inputs(crashes),
                                 triage.buckets.size(), triage.buckets.size() == 1 ? "" : "s");
  const std::pair<std::uint64_t, const char*> others[] = {
      {triage.not_reproduced.size(), "not reproduced"},
      {triage.flaky.size(), "flaky"},
      {triage.hangs.size(), "timed out"},
      {triage.skipped.size(), "skipped"},
      {triage.pending, "not done"}};
  for (const auto& [count, what] : others) {
    if (count > 0) text += fmt::format("; {} {}", count, what);
  }
  return text;
}

std::string triage_text(const Triage& triage) {
  std::string text;
  for (std::size_t index = 0; index < triage.buckets.size(); ++index) {
    text += describe_bucket(triage.buckets[index], index + 1);
  }
  const auto quoted = [](const std::filesystem::path& path) { return shell_quoted(path.native()); };
  return text + list("crash only sometimes", triage.flaky, quoted) +
         list("hang", triage.hangs, quoted) +
         list("not reproduced", triage.not_reproduced, quoted) +
         list("skipped", triage.skipped,
              [&](const SkippedInput& skipped) {
                return quoted(skipped.input) + ": " + harmless(skipped.reason);
              }) +
         summarize(triage) + '\n';
}

}  // namespace drec::cli
