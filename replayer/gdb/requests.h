// What gdb asks for, decoded from a packet's payload. gdb's manual specifies each under "Packets".
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/address.h"
#include "base/ids.h"

namespace drec::gdb {

// Absent for "any" and "all". There is one process, so its part of an id is ignored.
using ThreadChoice = std::optional<RecordedTid>;

namespace request {

struct Malformed {};
// Its answer never changes. For what drec does not support, that is the empty one.
struct Fixed {
  std::string_view answer;
};

struct Negotiate {
  std::vector<std::string> features;  // Those that gdb has, such as "swbreak+".
};
struct StopAcknowledging {};
struct Restart {};
// Kill or detach.
struct Release {
  bool ends_session = false;  // Then it has no answer.
};
struct Monitor {
  std::string command;
};
struct ListVariables {
  bool from_first = false;
};
struct ReadVariable {
  std::uint64_t number = 0;
};

struct ListThreads {};
struct CurrentThread {};
struct IsThreadAlive {
  ThreadChoice thread;
};
struct SelectThread {
  bool for_resuming = false;  // Or else for looking.
  ThreadChoice thread;
};

struct ReadRegisters {
  std::optional<std::uint64_t> only;
};
struct WriteRegisters {
  std::optional<std::uint64_t> only;
  std::string bytes;
};
struct ReadMemory {
  Range range;
};
struct WriteMemory {
  GuestAddress address;
  std::string bytes;
};
struct ReadObject {
  enum class Kind { kDescription, kAuxiliaryVector, kProgram, kLibraries, kThreads, kSignalInfo };
  Kind kind = Kind::kDescription;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};
struct WriteSignalInfo {
  std::uint64_t size = 0;
};
struct FindThreadLocal {
  ThreadChoice thread;
  std::uint64_t offset = 0;
  GuestAddress link_map;
};

struct ChangeBreakpoint {
  bool insert = false;
  bool is_hardware = false;
  GuestAddress address;
  std::vector<std::string> conditions{};  // In bytecode. Any one of them is enough.
};
struct ChangeWatchpoint {
  bool insert = false;
  bool on_read = false;
  bool on_write = false;
  Range range;
};
struct PassSignals {
  std::vector<std::uint64_t> numbers;  // As gdb numbers them.
};
struct WhyStopped {};
// The log decides which signals come, so any that gdb wants delivered is ignored.
struct Resume {
  bool backwards = false;
  bool step = false;
  ThreadChoice thread{};  // Which to step. If absent, the selection says.
  bool alone = false;     // gdb believes that no other thread runs.
  Range within{};         // Steps that end here need not be reported.
};

struct OpenFile {
  std::string name;
  bool read_only = false;
};
struct ReadFile {
  std::uint64_t handle = 0;
  std::uint64_t size = 0;
  std::uint64_t offset = 0;
};
struct DescribeFile {
  std::uint64_t handle = 0;
};
struct CloseFile {
  std::uint64_t handle = 0;
};

}  // namespace request

using Request =
    std::variant<request::Malformed, request::Fixed, request::Negotiate, request::StopAcknowledging,
                 request::Restart, request::Release, request::Monitor, request::ListVariables,
                 request::ReadVariable, request::ListThreads, request::CurrentThread,
                 request::IsThreadAlive, request::SelectThread, request::ReadRegisters,
                 request::WriteRegisters, request::ReadMemory, request::WriteMemory,
                 request::ReadObject, request::WriteSignalInfo, request::FindThreadLocal,
                 request::ChangeBreakpoint, request::ChangeWatchpoint, request::PassSignals,
                 request::WhyStopped, request::Resume, request::OpenFile, request::ReadFile,
                 request::DescribeFile, request::CloseFile>;

// Takes any bytes. No range in the result wraps around.
Request parse_request(std::string_view payload);

}  // namespace drec::gdb
