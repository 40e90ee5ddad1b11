// The layers that take a debugger's bytes. tests/cli/test_debug*.py drive the rest with a real gdb.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/overloaded.h"
#include "replayer/gdb/packets.h"
#include "replayer/gdb/requests.h"
#include "replayer/gdb/signal_numbers.h"
#include "replayer/gdb/x86_64/register_file.h"
#include "tests/gdb/dice.h"

namespace drec::gdb {
namespace {

std::vector<Input> feed(PacketParser& parser, std::string_view bytes) {
  std::vector<Input> inputs;
  for (const char byte : bytes) {
    if (std::optional<Input> input = parser.take(byte)) inputs.push_back(*input);
  }
  return inputs;
}

template <typename T>
T parse_as(std::string_view payload) {
  return std::get<T>(parse_request(payload));
}

TEST_CASE("a packet of any bytes arrives whole after any noise") {
  Dice dice;
  PacketParser parser;
  for (int round = 0; round < 5000; ++round) {
    const std::string bytes = dice.bytes(40);
    feed(parser, dice.bytes(40));
    const std::vector<Input> inputs = feed(parser, frame(escape(bytes)));
    REQUIRE(inputs.size() == 1);
    REQUIRE(inputs[0].kind == Input::Kind::kPacket);
    REQUIRE(inputs[0].payload.find('*') == std::string::npos);
    REQUIRE(unescape(inputs[0].payload) == bytes);
    REQUIRE(from_hex(to_hex(bytes)) == bytes);
  }
}

TEST_CASE("a packet with one wrong byte is corrupt") {
  Dice dice;
  for (int round = 0; round < 5000; ++round) {
    const std::string payload = escape(dice.bytes(40)) + 'g';
    std::string packet = frame(payload);
    char& victim = packet[1 + dice.below(payload.size())];
    const char other = dice.byte();
    if (other == victim || other == '$' || other == '#') continue;
    victim = other;
    PacketParser parser;
    REQUIRE(feed(parser, packet) == std::vector<Input>{{Input::Kind::kCorrupt}});
  }
}

TEST_CASE("one byte past the limit makes a packet oversized, and the next is unharmed") {
  PacketParser parser;
  const std::string longest(kMaxPayload, 'a');
  CHECK(feed(parser, frame(longest) + frame(longest + 'a') + "\3-+" + frame("g")) ==
        std::vector<Input>{{Input::Kind::kPacket, longest},
                           {Input::Kind::kOversized},
                           {Input::Kind::kInterrupt},
                           {Input::Kind::kRepeat},
                           {Input::Kind::kPacket, "g"}});
}

TEST_CASE("a write keeps its address and bytes in both encodings") {
  Dice dice;
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t address = dice.word() >> 1;
    const std::string bytes = dice.bytes(20);
    const std::string head = fmt::format("{:x},{:x}:", address, bytes.size());
    for (const std::string& payload : {'M' + head + to_hex(bytes), 'X' + head + escape(bytes)}) {
      const auto write = parse_as<request::WriteMemory>(payload);
      REQUIRE(write.address.value() == address);
      REQUIRE(write.bytes == bytes);
    }
  }
}

TEST_CASE("a damaged request is refused, or else makes sense") {
  const std::vector<std::string> samples{"mfffffffffffffff0,f",
                                         "M1000,2:abcd",
                                         "X1000,2:}]a",
                                         "Z0,401000,1;X2,2227X1,27",
                                         "z2,ffffffffffffff00,80",
                                         "vCont;r10,20:p1.7fffffff;c:p1.-1",
                                         "Hgp1.2",
                                         "P10=0011223344556677",
                                         "qXfer:features:read:target.xml:0,fff",
                                         "qGetTLSAddr:p1.2,10,7000",
                                         "QPassSignals:e;10;",
                                         "qRcmd,7768656e",
                                         "vFile:open:2f61,0,1c0",
                                         "vFile:pread:1,1000,0"};
  Dice dice;
  for (const std::string& sample : samples) {
    CAPTURE(sample);
    REQUIRE(parse_request(sample).index() > Request{request::Fixed{}}.index());
    int refused = 0;
    const auto fits = [](Range range) { return range.start <= range.end(); };
    const Overloaded makes_sense{[&](const request::Malformed&) { return ++refused > 0; },
                                 [&](const request::ReadMemory& read) { return fits(read.range); },
                                 [&](const request::WriteMemory& write) {
                                   return fits({write.address, write.bytes.size()});
                                 },
                                 [&](const request::ChangeWatchpoint& watch) {
                                   return fits(watch.range) && !watch.range.empty();
                                 },
                                 [&](const request::Resume& resume) {
                                   return fits(resume.within) &&
                                          raw(resume.thread.value_or(RecordedTid{1})) > 0;
                                 },
                                 [](const auto&) { return true; }};
    for (int round = 0; round < 2000; ++round) {
      REQUIRE(std::visit(makes_sense, parse_request(dice.damage(sample))));
    }
    CHECK(refused > 0);
  }
}

TEST_CASE("of several actions, the step counts") {
  const auto among_others = parse_as<request::Resume>("vCont;C0e:p1.3;r10,20:p1.2;c:p1.-1");
  CHECK((among_others.step && !among_others.alone && among_others.thread == RecordedTid{2}));
  CHECK(among_others.within == Range{GuestAddress{0x10}, 0x10});
  CHECK(parse_as<request::Resume>("vCont;s:p1.2").alone);
  CHECK(!parse_as<request::Resume>("vCont;c:p1.-1").step);
}

TEST_CASE("each signal has a number of its own") {
  std::set<GdbSignal> numbers;
  for (int number = 1; number <= 64; ++number) numbers.insert(to_gdb_signal(number));
  CHECK(numbers.size() == 64);
  CHECK(!numbers.contains(GdbSignal::kWaiting));
  CHECK(to_gdb_signal(SIGSTKFLT) == GdbSignal::kUnknown);
}

TEST_CASE("to set a register changes no other") {
  Dice dice;
  RegisterFile file;
  constexpr std::size_t kTagWord = 34;  // It follows from the values and the status.
  for (std::size_t number = 0; number < count_registers(); ++number) {
    const RegisterFile before = file;
    Bytes bytes(file.get(number).size());
    std::ranges::generate(bytes, [&] { return dice.byte(); });
    REQUIRE(file.set(number, bytes));
    if (bytes.size() > 8) REQUIRE(file.get(number) == bytes);
    for (std::size_t other = 0; other < count_registers(); ++other) {
      if (other != number && other != kTagWord) REQUIRE(file.get(other) == before.get(other));
    }
  }
}

}  // namespace
}  // namespace drec::gdb
