// The conditions of breakpoints: their bytecode, its meaning, and their machine code.
#include "replayer/gdb/condition.h"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "replayer/gdb/packets.h"
#include "replayer/gdb/x86_64/condition_filter.h"
#include "tests/gdb/dice.h"
#include "tests/gdb/stage.h"

namespace drec::gdb {
namespace {

std::optional<Condition> parse(std::string_view digits) {
  return Condition::parse(from_hex(digits).value());
}

TEST_CASE("conditions compute as gdb's manual says") {
  const Stage stage;
  Registers registers{};
  registers.rbx = Stage::kData.start.value() + 0xfe;
  const auto run = [&](const char* digits) {
    return parse(digits).value().evaluate(registers, stage);
  };
  CHECK(run("220722050327") == 2);                      // 7 - 5
  CHECK(run("22f9160822020527") == std::uint64_t(-3));  // -7 / 2
  CHECK(run("22ff160822011427") == 1);                  // -1 < 1
  CHECK(run("22ff160822011527") == 0);                  // The same, unsigned.
  CHECK(run("2600011827") == 0xfffe);                   // *(uint16_t*)$rbx
  CHECK(run("2201200008220527220627") == 6);            // 1 ? 6 : 5
  CHECK(run("2201220222033327") == 2);                  // 1 2 3 becomes 3 1 2.
  for (const char* undefined :
       {"220122000627", "22001727", "2600ff27", "25800000000000000022ff16080527"}) {
    CAPTURE(undefined);
    CHECK(!run(undefined));
  }
  for (const char* bad : {"", "27", "22", "2201", "0227", "210000", "2201210009", "220116002727"}) {
    CAPTURE(bad);
    CHECK(!parse(bad));
  }
}

TEST_CASE("the machine code of any condition gives the same word as its bytecode") {
  const Stage stage;
  Dice dice;
  int compared = 0;
  for (int round = 0; round < 60000; ++round) {
    Registers registers{};
    registers.rax = dice.word();
    registers.rcx = -dice.word();
    registers.rdx = dice.word();
    registers.rsi = 1 + dice.below(63);
    registers.rdi = Stage::kData.start.value() + dice.below(256);
    std::string code;
    for (int i = 0; i < 3; ++i) code += {'\x26', '\0', "\0\2\3\4\5"[dice.below(5)]};
    for (std::size_t i = dice.below(6); i > 0; --i) code += static_cast<char>(dice.below(0x35));

    const std::optional<Condition> condition = Condition::parse(code + '\x27');
    const auto word = condition ? condition->evaluate(registers, stage) : std::nullopt;
    // The stage sets no other registers.
    if (!word || code.find('\x26', 9) != std::string::npos) continue;
    CAPTURE(to_hex(code));
    const auto is = [&](std::uint64_t other) {
      return parse(fmt::format("{}25{:016x}1327", to_hex(code), other)).value();
    };
    REQUIRE(!stage.lets_by(compile_filter(std::array{is(*word + 1), is(*word)}), registers));
    // It may stop in doubt, but only where a divisor can be -1.
    const bool is_sure = stage.lets_by(compile_filter(std::array{is(*word + 1)}), registers);
    REQUIRE((is_sure || code.find_first_of("\5\6\7\10", 9) != std::string::npos));
    compared += is_sure;
  }
  CHECK(compared > 10000);
}

}  // namespace
}  // namespace drec::gdb
