#include "workflows/compare/job.h"

#include <algorithm>
#include <numeric>

#include "base/dice.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"
#include "tracer/record/find_program.h"
#include "workflows/campaign/named_programs.h"
#include "workflows/compare/placeholders.h"

namespace drec::comparing {
namespace {

constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;

constexpr std::size_t kMostVariables = 64;
constexpr std::uint64_t kMostTriedUnasked = 1'000'000;
constexpr std::uint64_t kUsualSamples = 10'000;
constexpr std::uint64_t kMostSamples = 100'000'000;
constexpr std::chrono::seconds kUsualTimeout{10};

// 0 for all 2^64 values.
std::uint64_t width_of(const CompareVariable& variable) {
  return static_cast<std::uint64_t>(variable.values.high) - variable.values.low + 1;
}

// The variable of each axis. Boxes grow along the last axis first, and the widest gives the fewest.
std::vector<std::size_t> order_axes(const std::vector<CompareVariable>& variables) {
  std::vector<std::size_t> order(variables.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t nth) { return width_of(variables[nth]); });
  return order;
}

Result<std::uint64_t> count_inputs(const std::vector<CompareVariable>& variables) {
  std::uint64_t total = 1;
  for (const CompareVariable& variable : variables) {
    if (__builtin_mul_overflow(total, width_of(variable), &total) || total == 0) {
      return make_error(kInvalid,
                        "the number of inputs overflows: there can be at most 2^64 - 1; narrow "
                        "the range of {}",
                        variable.name);
    }
  }
  return total;
}

Result<> check_variable(const CompareVariable& variable, const CompareOptions& options) {
  const auto& [name, values] = variable;
  if (!is_variable_name(name)) {
    return make_error(kInvalid, "{} cannot name a range; use letters, digits and _, a letter first",
                      quoted_text(name));
  }
  if (std::ranges::count(options.variables, name, &CompareVariable::name) > 1) {
    return make_error(kInvalid, "there are two ranges for {}; give one", name);
  }
  if (values.low > values.high) {
    return make_error(kInvalid, "the range {0}={1}..{2} is reversed; write {0}={2}..{1}", name,
                      values.low, values.high);
  }
  if (!mentions(options.old_command, name) && !mentions(options.new_command, name)) {
    return make_error(kInvalid, "neither command uses {0}; write {{{0}}} where its value goes",
                      name);
  }
  return {};
}

// So that results from before a rebuild are not mixed with those from after it.
Result<std::uint64_t> fingerprint_of_command(std::vector<std::string> command,
                                             const CompareOptions& options) {
  if (!varies_by_input(command.front(), options)) {
    const auto& environment = options.campaign.environment;
    command.front() =
        DREC_TRY(find_program({.command = command}, environment.value_or(own_environment()))).path;
  }
  for (std::string& program : programs_named_by(command)) {
    if (std::ranges::count(command, program) == 0) command.push_back(std::move(program));
  }
  std::uint64_t all = 0;
  for (const std::string& word : command) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(word, ignored)) continue;
    const Result<std::uint64_t> contents = fingerprint_of(word);
    all = mix({all, contents ? *contents : std::filesystem::file_size(word, ignored)});
  }
  return all;
}

}  // namespace

Plan Job::plan() const {
  if (has_files()) return {Grid{{total}}, steps, seed, /*has_cells=*/false};
  std::vector<std::uint64_t> widths;
  for (const std::size_t nth : order_axes(variables)) widths.push_back(width_of(variables[nth]));
  return {Grid{std::move(widths)}, steps, seed, /*has_cells=*/steps < total};
}

std::vector<Interval<std::int64_t>> Job::values_in(const Box& box) const {
  std::vector<Interval<std::int64_t>> values(variables.size());
  for (auto span = box.begin(); const std::size_t nth : order_axes(variables)) {
    const std::int64_t start = variables[nth].values.low;
    values[nth] = {static_cast<std::int64_t>(span->low + start),
                   static_cast<std::int64_t>(span->high + start)};
    ++span;
  }
  return values;
}

std::vector<std::int64_t> Job::values_at(const Point& point) const {
  std::vector<std::int64_t> values;
  for (const auto& interval : values_in(box_at(point))) values.push_back(interval.low);
  return values;
}

Point Job::nearest_to_zero() const {
  Point point;
  for (const std::size_t nth : order_axes(variables)) {
    const auto [low, high] = variables[nth].values;
    point.push_back(static_cast<std::uint64_t>(std::clamp<std::int64_t>(0, low, high)) - low);
  }
  return point;
}

Result<> check_inputs(const CompareOptions& options) {
  if (options.old_command.empty() || options.new_command.empty()) {
    return make_error(kInvalid, "give both the old and the new command");
  }
  if (options.variables.empty() == options.inputs.empty()) {
    return make_error(kInvalid, "give either ranges or a folder of inputs");
  }
  if (options.variables.size() > kMostVariables) {
    return make_error(kInvalid, "there can be at most {} ranges", kMostVariables);
  }
  if (options.samples && (*options.samples == 0 || *options.samples > kMostSamples)) {
    return make_error(kInvalid, "there can be from 1 to {} samples", kMostSamples);
  }
  for (const CompareVariable& variable : options.variables) {
    DREC_TRY(check_variable(variable, options));
  }
  return {};
}

Result<Job> make_job(const CompareOptions& options, const InputFiles& files) {
  Job job{.commands = {options.old_command, options.new_command},
          .variables = options.variables,
          .seed = options.seed,
          .examples = options.examples,
          .skipped_files = files.skipped,
          .timeout = options.campaign.timeout.value_or(kUsualTimeout),
          .ignores_stderr = options.ignore_stderr,
          .is_strict = options.strict,
          .cpu = options.campaign.cpu,
          .fingerprint = files.fingerprint};
  job.total = job.has_files() ? files.paths.size() : DREC_TRY(count_inputs(job.variables));
  const std::uint64_t unasked = job.total > kMostTriedUnasked ? kUsualSamples : job.total;
  job.steps = std::min(options.samples.value_or(unasked), job.total);
  for (const std::vector<std::string>& command : job.commands) {
    const std::uint64_t contents = DREC_TRY(fingerprint_of_command(command, options));
    job.fingerprint = mix({job.fingerprint, contents});
  }
  return job;
}

}  // namespace drec::comparing
