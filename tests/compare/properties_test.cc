// The arithmetic of comparisons, with a function in place of the two programs.
#include <algorithm>
#include <set>

#include "base/dice.h"
#include "tests/support/must.h"
#include "workflows/compare/findings.h"
#include "workflows/compare/outcome.h"

namespace drec::comparing {
namespace {

using test::must;
using Values = std::vector<std::int64_t>;
using Range = std::vector<Interval<std::int64_t>>;
using Differs = std::function<bool(const Values&)>;

void for_seeds(std::uint64_t count, const std::function<void(Dice&)>& test) {
  for (std::uint64_t seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    Dice dice{seed};
    test(dice);
  }
}

bool lies_in(const Range& range, const Values& values) {
  return std::ranges::equal(range, values, [](auto span, std::int64_t value) {
    return value >= span.low && value <= span.high;
  });
}

Job job_over(const Range& space, std::uint64_t samples = UINT64_MAX) {
  Job job;
  job.total = 1;
  for (const auto& values : space) {
    job.variables.push_back({"", values});
    job.total *= static_cast<std::uint64_t>(values.high) - values.low + 1;
  }
  job.steps = std::min(samples, job.total);
  job.examples = 5;
  return job;
}

Range any_space(Dice& dice, std::uint64_t widest) {
  Range space(1 + dice.below(3));
  for (auto& [low, high] : space) {
    low = static_cast<std::int64_t>(dice.below(widest) - widest / 2);
    high = low + static_cast<std::int64_t>(dice.below(dice.one_of({widest, widest, 3UL})));
  }
  return space;
}

Range any_range_in(Range space, Dice& dice) {
  for (auto& [low, high] : space) {
    if (dice.chance(0.3)) continue;
    low += static_cast<std::int64_t>(dice.below(high - low + 1));
    high -= static_cast<std::int64_t>(dice.below(high - low + 1));
  }
  return space;
}

// Boxes that toggle each other, and perhaps some noise.
Differs any_shape_in(const Range& space, Dice& dice) {
  std::vector<Range> boxes(dice.below(5));
  for (Range& box : boxes) box = any_range_in(space, dice);
  return [boxes, noise = dice.one_of({0.0, 0.0, 0.05, 0.5})](const Values& values) {
    std::uint64_t seed = 0;
    for (const std::int64_t value : values) seed = mix({seed, static_cast<std::uint64_t>(value)});
    const auto toggles =
        std::ranges::count_if(boxes, [&](auto& box) { return lies_in(box, values); });
    return (toggles % 2 == 1) != Dice{seed}.chance(noise);
  };
}

// What a shard would write in its ledger.
std::vector<Entry> simulate(const Job& job, Shard shard, const Differs& differs) {
  Findings findings{job, shard};
  const Plan& plan = findings.plan();
  std::vector<Entry> entries;
  const auto note = [&](const Entry& entry) { findings.take(entries.emplace_back(entry)); };
  const auto values_of = [&](std::uint64_t at) { return job.values_at(plan.grid().point_at(at)); };
  const Probe probe = [&](std::uint64_t index) { return differs(values_of(index)); };

  for (std::uint64_t step = findings.steps().first; step < findings.steps().end; ++step) {
    note(Tried{step, *probe(plan.index_of_step(step)) ? Ruling::kDifferent : Ruling::kAlike});
  }
  for (std::uint64_t cell = plan.cells_of(shard).first; cell < plan.cells_of(shard).end; ++cell) {
    note(Searched{cell, must(find_borders(plan, cell, findings.samples_in(cell),
                                          job.nearest_to_zero(), probe))});
  }
  for (const std::uint64_t index : findings.wanted_examples()) {
    Recorded recorded{index, {}};
    recorded.example.input.values = values_of(index);
    note(recorded);
  }
  return entries;
}

Comparison run(const Job& job, const Differs& differs, std::uint32_t shards = 1) {
  Findings merged{job, Shard{}};
  for (std::uint32_t number = shards; number > 0; --number) {
    for (const Entry& entry : simulate(job, {number, shards}, differs)) merged.take(entry);
  }
  return merged.conclude(/*is_interrupted=*/false);
}

std::int64_t count_holders(const Comparison& result, const Values& values) {
  return std::ranges::count_if(result.ranges, [&](auto& range) { return lies_in(range, values); });
}

void check_shards_and_examples(const Job& job, const Differs& differs, const Comparison& whole,
                               Dice& dice) {
  const Comparison merged = run(job, differs, static_cast<std::uint32_t>(2 + dice.below(6)));
  REQUIRE(merged.tried == job.steps);
  REQUIRE(merged.different == whole.different);
  REQUIRE(merged.ranges == whole.ranges);
  REQUIRE(merged.examples.size() == std::min(job.examples, merged.ranges.size()));
  for (const CompareExample& example : merged.examples) {
    REQUIRE(lies_in(merged.ranges[example.index], example.input.values));
    REQUIRE(differs(example.input.values));
  }
}

TEST_CASE("exact ranges hold each input that differs once, and no other, however it is sharded") {
  for_seeds(150, [](Dice& dice) {
    const Range space = any_space(dice, 12);
    const Differs differs = any_shape_in(space, dice);
    const Job job = job_over(space);
    const Comparison result = run(job, differs);
    const Plan plan = job.plan();
    std::uint64_t different = 0;
    std::set<Values> seen;
    for (std::uint64_t index = 0; index < job.total; ++index) {
      const Values values = job.values_at(plan.grid().point_at(index));
      REQUIRE(lies_in(space, values));
      REQUIRE(seen.insert(values).second);
      REQUIRE(count_holders(result, values) == (differs(values) ? 1 : 0));
      different += differs(values);
    }
    REQUIRE(result.exact);
    REQUIRE(result.different == different);
    check_shards_and_examples(job, differs, result, dice);
  });
}

TEST_CASE("one box comes out as one range") {
  for_seeds(50, [](Dice& dice) {
    const Range space = any_space(dice, 12);
    const Range box = any_range_in(space, dice);
    const Comparison result = run(job_over(space), std::bind_front(lies_in, box));
    REQUIRE(result.ranges == std::vector<Range>{box});
  });
}

TEST_CASE("sampled ranges are disjoint and hold no sample that is alike, however it is sharded") {
  for_seeds(30, [](Dice& dice) {
    const Range space = any_space(dice, dice.one_of({40, 100'000}));
    const Differs differs = any_shape_in(space, dice);
    const Job job = job_over(space, 1 + dice.below(1100));
    const Comparison result = run(job, differs);
    const Plan plan = job.plan();
    REQUIRE(result.exact == (job.steps == job.total));
    std::uint64_t outside = 0;
    for (std::uint64_t step = 0; step < job.steps; ++step) {
      const Values values = job.values_at(plan.grid().point_at(plan.index_of_step(step)));
      const std::int64_t holders = count_holders(result, values);
      REQUIRE(holders <= (differs(values) ? 1 : 0));
      outside += differs(values) - holders;
    }
    REQUIRE(result.outside_ranges == outside);
    for (const Range& range : result.ranges) {
      const auto meets = [&](const Range& other) {
        return std::ranges::equal(
            range, other, [](auto a, auto b) { return a.low <= b.high && b.low <= a.high; });
      };
      REQUIRE(std::ranges::count_if(result.ranges, meets) == 1);
    }
    check_shards_and_examples(job, differs, result, dice);
  });
}

TEST_CASE("bisection finds the very borders of a large box") {
  for_seeds(15, [](Dice& dice) {
    Range space(1 + dice.below(2), {-1'000'000'000, 1'000'000'000});
    if (space.size() == 2 && dice.chance(0.5)) space[dice.below(2)] = {0, 9};
    Range box = space;
    for (auto& [low, high] : box) {
      const std::uint64_t slack = (high - low) * 2 / 5;
      low += static_cast<std::int64_t>(dice.below(slack));
      high -= static_cast<std::int64_t>(dice.below(slack));
    }
    const Comparison result =
        run(job_over(space, 300 + dice.below(1500)), std::bind_front(lies_in, box));
    REQUIRE(result.ranges == std::vector<Range>{box});
  });
}

TEST_CASE("a gap around zero is found in the widest range there can be") {
  const Job job = job_over({{INT64_MIN + 1, INT64_MAX}}, 700);
  const Comparison result = run(job, [](const Values& x) { return std::abs(x[0]) > 1290; });
  CHECK(result.ranges == std::vector<Range>{{{INT64_MIN + 1, -1291}}, {{1291, INT64_MAX}}});
  CHECK_FALSE(result.exact);
}

TEST_CASE("the confidence interval holds the true count 19 times out of 20") {
  constexpr std::uint64_t kTotal = 1'000'000'000, kSamples = 200, kRounds = 1000;
  for (const std::uint64_t per_thousand : {0, 2, 20, 500, 990, 1000}) {
    CAPTURE(per_thousand);
    const std::uint64_t truth = kTotal / 1000 * per_thousand;
    std::uint64_t hits = 0;
    for (std::uint64_t seed = 0; seed < kRounds; ++seed) {
      const Plan plan{Grid{{kTotal}}, kSamples, seed, /*has_cells=*/false};
      std::uint64_t found = 0;
      for (std::uint64_t step = 0; step < kSamples; ++step) {
        found += plan.index_of_step(step) % 1000 < per_thousand;
      }
      const Span interval = confidence_interval({found, found}, kSamples, kTotal);
      hits += interval.low <= truth && truth <= interval.high;
      REQUIRE(interval.high - interval.low < kTotal * 15 / 100);
    }
    CHECK(hits >= kRounds * 95 / 100);
  }
}

TEST_CASE("long output compares the same in whatever pieces it comes, up to its last byte") {
  const OwnNames names;
  Dice dice{1};
  const auto outcome_of = [&](std::string_view text) {
    Outcome outcome{.ending = {}, .printed = {}, .names = &names};
    while (!text.empty()) {
      const std::string_view piece = text.substr(0, 1 + dice.below(100'000));
      outcome.printed[0].append(piece);
      text.remove_prefix(piece.size());
    }
    return outcome;
  };
  const std::string text((1 << 20) + 200'000, 'a');
  CHECK(contrast(outcome_of(text), outcome_of(text), true).differs_in == "");
  for (const std::size_t place : {std::size_t{0}, std::size_t{1} << 20, text.size() - 1}) {
    std::string other = text;
    other[place] = 'b';
    CHECK(contrast(outcome_of(text), outcome_of(other), true).differs_in == "stdout");
  }
}

}  // namespace
}  // namespace drec::comparing
