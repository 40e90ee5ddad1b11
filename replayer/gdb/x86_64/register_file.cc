#include "replayer/gdb/x86_64/register_file.h"

#include <algorithm>
#include <cstring>

#include "replayer/gdb/x86_64/register_table.h"

namespace drec::gdb {
namespace {

const RegisterRow* row_of(std::uint64_t number) {
  return number < register_table().size() ? &register_table()[number] : nullptr;
}

Bytes component(const ExtendedRegisters& registers, Component which) {
  const auto found =
      std::ranges::find(registers.components, which.index, &ExtendedRegisters::Component::index);
  Bytes bytes = found != registers.components.end() ? found->bytes : Bytes{};
  if (bytes.empty() && which.index == kX87.index) bytes = {0x7f, 0x03};  // The control word.
  bytes.resize(which.size);
  return bytes;
}

void set_component(ExtendedRegisters& registers, Component which, Bytes bytes) {
  std::erase_if(registers.components, [&](const auto& each) { return each.index == which.index; });
  registers.components.push_back({which.index, std::move(bytes)});
}

enum Tag : unsigned { kValid, kZero, kSpecial, kEmpty };
constexpr unsigned kX87Registers = 8;

Tag tag_of(const std::uint8_t* value) {
  std::uint64_t significand = 0;
  std::memcpy(&significand, value, sizeof significand);
  const unsigned exponent = (value[9] & 0x7f) << 8 | value[8];
  if (exponent == 0) return significand == 0 ? kZero : kSpecial;
  return exponent != 0x7fff && significand >> 63 != 0 ? kValid : kSpecial;
}

// XSAVE keeps one bit for each register, in the CPU's order. gdb wants the 8087's two.
std::uint64_t full_tag_word(const Bytes& x87) {
  const unsigned top = x87[kX87Status + 1] >> 3 & 7;
  std::uint64_t word = 0;
  for (unsigned i = 0; i < kX87Registers; ++i) {
    const std::size_t place = kX87Stack + (i - top) % kX87Registers * kX87Stride;
    word |= ((x87[kX87Tags] >> i & 1) != 0 ? tag_of(&x87[place]) : kEmpty) << 2 * i;
  }
  return word;
}

std::uint8_t abridged_tags(std::uint64_t word) {
  std::uint8_t bits = 0;
  for (unsigned i = 0; i < kX87Registers; ++i) {
    if ((word >> 2 * i & 3) != kEmpty) bits |= static_cast<std::uint8_t>(1 << i);
  }
  return bits;
}

}  // namespace

std::size_t count_registers() { return register_table().size(); }

std::optional<std::uint64_t> general_register(const Registers& registers, std::uint64_t number) {
  const RegisterRow* row = row_of(number);
  if (row == nullptr || row->source != Source::kGeneral) return std::nullopt;
  return registers.*row->general;
}

Bytes RegisterFile::get(std::uint64_t number) const {
  const RegisterRow* row = row_of(number);
  if (row == nullptr) return {};
  std::uint64_t word = 0;
  switch (row->source) {
    case Source::kComponent: {
      const Bytes all = component(extended, row->component);
      Bytes bytes(row->size);
      std::copy_n(&all[row->offset], row->stored, bytes.begin());
      return bytes;
    }
    case Source::kGeneral:
      word = general.*row->general;
      break;
    case Source::kMxcsr:
      word = extended.mxcsr;
      break;
    case Source::kTagWord:
      word = full_tag_word(component(extended, kX87));
      break;
    case Source::kNoCall:
      word = UINT64_MAX;
      break;
    case Source::kNotKept:
      break;
  }
  const ByteView bytes = bytes_of(word).first(row->size);
  return {bytes.begin(), bytes.end()};
}

bool RegisterFile::set(std::uint64_t number, ByteView bytes) {
  const RegisterRow* row = row_of(number);
  if (row == nullptr || bytes.size() != row->size) return false;
  std::uint64_t word = 0;
  std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof word));
  if (row->source == Source::kGeneral) general.*row->general = word;
  if (row->source == Source::kMxcsr) extended.mxcsr = static_cast<std::uint32_t>(word);
  if (row->source == Source::kComponent || row->source == Source::kTagWord) {
    Bytes all = component(extended, row->component);
    if (row->source == Source::kTagWord) all[kX87Tags] = abridged_tags(word);
    std::copy_n(bytes.begin(), row->stored, &all[row->offset]);
    set_component(extended, row->component, std::move(all));
  }
  return true;
}

}  // namespace drec::gdb
