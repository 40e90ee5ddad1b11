#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "tests/support/must.h"
#include "workflows/triage/cause.h"
#include "workflows/triage/minimize.h"
#include "workflows/triage/sanitizer_text.h"

namespace drec::triaging {
namespace {

using test::must;

constexpr unsigned kSeeds = 100;

std::vector<std::size_t> buckets_of(const std::vector<Cause>& causes) {
  std::vector<const Cause*> pointers;
  pointers.reserve(causes.size());
  for (const Cause& cause : causes) pointers.push_back(&cause);
  std::vector<std::size_t> buckets;
  for (const Membership& member : group_causes(pointers)) buckets.push_back(member.bucket);
  return buckets;
}

TEST_CASE("a stray access joins the one overflow that it may belong to, and never joins two") {
  const Cause stray{{"far"}, {}, "here"};
  const Cause one{{"one block"}, {"here"}};
  const Cause other{{"other block"}, {"here"}};
  CHECK(buckets_of({stray, one}) == std::vector<std::size_t>{1, 1});
  CHECK(buckets_of({stray, one, other}) == std::vector<std::size_t>{0, 1, 2});
}

TEST_CASE("buckets do not depend on the order of the crashes") {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice{seed};
    const auto any = [&](unsigned count) { return std::to_string(dice() % count); };
    std::vector<Cause> causes(12);
    for (Cause& cause : causes)
      cause = {{any(40), any(40)}, {any(6)}, dice() % 2 == 0 ? any(6) : ""};
    const std::vector<std::size_t> forwards = buckets_of(causes);
    std::ranges::reverse(causes);
    std::vector<std::size_t> backwards = buckets_of(causes);
    std::ranges::reverse(backwards);
    for (std::size_t one = 0; one < causes.size(); ++one) {
      for (std::size_t other = 0; other < one; ++other) {
        REQUIRE((forwards[one] == forwards[other]) == (backwards[one] == backwards[other]));
      }
    }
  }
}

// The tags of records of a tag, a length and a payload, if they fill the input.
std::string tags_in(const Bytes& input) {
  std::string tags;
  std::size_t at = 0;
  for (; at + 2 <= input.size(); at += 2 + input[at + 1]) tags += static_cast<char>(input[at]);
  return at == input.size() ? tags : "";
}

TEST_CASE("minimizing finds the records that matter, even if a glance takes others for them") {
  const auto glance = [](const Bytes& input) -> Result<Likeness> {
    return holds(tags_in(input), "Y") ? Likeness::kAlike : Likeness::kUnlike;
  };
  const auto is_same_bug = [](const Bytes& input) -> Result<bool> {
    const std::string tags = tags_in(input);
    return tags.find('Y', tags.find('X')) != std::string::npos;
  };
  for (unsigned seed = 0; seed < kSeeds / 5; ++seed) {
    CAPTURE(seed);
    std::mt19937 dice{seed};
    Bytes input;
    for (const char tag : std::string_view{"abcdefgXhijklmnopqYrstuvw"}) {
      const auto length = static_cast<std::uint8_t>(dice() % 40);
      input.insert(input.end(), {static_cast<std::uint8_t>(tag), length});
      std::generate_n(std::back_inserter(input), length, [&] { return 'a' + dice() % 26; });
    }
    CHECK(must(minimize(input, {glance, is_same_bug})) == Bytes{'X', 0, 'Y', 0});
  }
}

TEST_CASE("minimizing gives up on an input that nothing can be taken from") {
  std::mt19937 dice{1};
  Bytes input(5000);
  std::ranges::generate(input, dice);
  int glances = 0;
  const auto glance = [&](const Bytes&) -> Result<Likeness> {
    ++glances;
    return Likeness::kUnlike;
  };
  CHECK(must(minimize(input, {glance, nullptr})) == input);
  CHECK(glances <= 5000);
}

constexpr std::string_view kReport =
    R"(==71==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020000000b8 at pc 0x5574
READ of size 4 at 0x6020000000b8 thread T0
    #0 0x5573  (/my (odd) folder/a+0x973) (BuildId: f555)

0x6020000000b8 is located 8 bytes inside of 16-byte region [0x6020000000b0,0x6020000000c0)
freed by thread T0 here:
    #0 0x5552 in drop(int, char) /src/a.cc:12:3

SUMMARY: AddressSanitizer: heap-use-after-free (/a+0x973)
)";

TEST_CASE("a report is found amid any amount of other output") {
  for (const int lines : {0, 5000, 13'000, 30'000}) {
    CAPTURE(lines);
    ErrorText errors;
    for (const std::string_view report : {kReport, std::string_view{}}) {
      for (int line = 0; line < lines; ++line) errors.add("twenty bytes a line\n");
      errors.add(report);
    }
    const std::optional<Complaint> found = find_complaint(std::move(errors).take(), true);
    REQUIRE(found);
    CHECK(found->text == kReport);
    CHECK(found->stack.at(0).frame.module == "/my (odd) folder/a");
    CHECK(found->deallocation.at(0).frame.line == 12);
    CHECK(found->object == Range{GuestAddress{0x6020000000b0}, 16});
  }
}

TEST_CASE("a report that is cut off anywhere behind its title keeps its kind") {
  for (std::size_t size = kReport.find('\n'); size < kReport.find("SUMMARY"); ++size) {
    REQUIRE(find_complaint(kReport.substr(0, size), true).value().kind == "heap-use-after-free");
  }
}

}  // namespace
}  // namespace drec::triaging
