#include "workflows/diff/event_texts.h"

#include <algorithm>
#include <map>

#include <cstring>
#include "base/error.h"
#include "logformat/describe_event.h"
#include "workflows/conduct/strands.h"

namespace drec {
namespace {

struct Found {
  std::string text = "none";
  std::int64_t result = 0;
  Bytes data;  // As far as the record holds it.
};

using Events = std::map<std::uint64_t, Found>;

Result<> look_up(const std::filesystem::path& log, Events& events) {
  DREC_TRY(read_strands(log, [&](const StrandItem& item) {
    const auto wanted = events.find(item.event);
    if (wanted == events.end() || count_events(item.item) == 0) return;
    Found& found = wanted->second;
    std::visit(
        [&](const auto& event) {
          if constexpr (requires { describe(event); }) found.text = describe(event);
        },
        item.item);
    if (item.call == nullptr) return;
    found = {describe(*item.call), item.call->outcome.result, {}};
    if (item.call->writes.empty()) return;
    const Piece& first = item.call->writes.front();
    found.data.assign(first.bytes, first.bytes + first.range.size);
  }));
  return {};
}

// That of a call does not show what it wrote.
std::string with_time(const Found& found) {
  std::array<std::int64_t, 2> time{};
  if (found.data.size() != sizeof time) return found.text;
  std::memcpy(time.data(), found.data.data(), sizeof time);
  return fmt::format("{}, with {{{}, {}}}", found.text, time[0], time[1]);
}

bool is_short_read(const Found& a, const Found& b) {
  const auto [in_a, in_b] = std::ranges::mismatch(a.data, b.data);
  return a.result != b.result && (in_a == a.data.end() || in_b == b.data.end());
}

}  // namespace

Result<> describe_events(const std::array<std::filesystem::path, 2>& logs, Difference& difference) {
  constexpr std::uint64_t kNoEvent = UINT64_MAX;
  Events a{{difference.a.event, {}}};
  Events b{{difference.b.event, {}}};
  for (const DifferingInput& input : difference.inputs) {
    a.try_emplace(input.event_a.value_or(kNoEvent));
    b.try_emplace(input.event_b.value_or(kNoEvent));
  }
  DREC_TRY(look_up(logs[0], a));
  DREC_TRY(look_up(logs[1], b));

  if (difference.a.text.empty()) difference.a.text = a[difference.a.event].text;
  if (difference.b.text.empty()) difference.b.text = b[difference.b.event].text;
  for (DifferingInput& input : difference.inputs) {
    if (!input.a.empty()) continue;
    const Found& in_a = a[input.event_a.value_or(kNoEvent)];
    const Found& in_b = b[input.event_b.value_or(kNoEvent)];
    input.a = input.kind == "clock" ? with_time(in_a) : in_a.text;
    input.b = input.kind == "clock" ? with_time(in_b) : in_b.text;
    if (input.kind == "data" && is_short_read(in_a, in_b)) input.kind = "short read";
  }
  return {};
}

}  // namespace drec
