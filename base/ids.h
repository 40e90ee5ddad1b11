// Identifiers that must not be mixed up. Compiles freestanding.
#pragma once

#include <cstdint>
#include <type_traits>

namespace drec {

// A task on this machine, now.
enum class LiveTid : std::int32_t {};
// A task or process as the guest knew it. On replay it names nothing on this machine.
enum class RecordedTid : std::int32_t {};
// The events of one address space. Counted from 0.
enum class StreamId : std::uint32_t {};
// A file that guests map, which may change while they do. Counted from 0.
enum class FileId : std::uint32_t {};
// The bytes of a file as they were embedded. Counted from 0.
enum class ContentId : std::uint32_t {};

template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

}  // namespace drec
