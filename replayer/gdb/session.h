// One debugger's requests, answered from one timeline.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "replayer/gdb/connection.h"
#include "replayer/gdb/dialect.h"
#include "replayer/gdb/execution.h"
#include "replayer/gdb/file_names.h"
#include "replayer/gdb/modules.h"
#include "replayer/gdb/requests.h"
#include "replayer/gdb/served_files.h"
#include "replayer/timeline/timeline.h"

namespace drec::gdb {

class Session {
 public:
  using Tell = std::function<void(std::string_view line)>;

  // `tell` gets what the user should know when the protocol has no way to say it.
  Session(Connection& connection, Timeline& timeline, Tell tell);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Starts at DebugOptions::at, and returns when gdb is gone.
  Result<> serve(DebugOptions::Place at);
  // To gdb's console. It takes that only while the replay runs.
  void print(std::string_view bytes);

 private:
  // An error is told to the user, and gdb hears only that the request failed.
  using Reply = Result<std::string>;

  Reply answer(const request::Malformed&) { return std::string{kReplyMalformed}; }
  Reply answer(const request::Fixed& request) { return std::string{request.answer}; }
  Reply answer(const request::Negotiate& request);
  Reply answer(const request::StopAcknowledging&);
  Reply answer(const request::Restart&);
  Reply answer(const request::Release&);
  Reply answer(const request::Monitor& request);
  Reply answer(const request::ListVariables& request);
  Reply answer(const request::ReadVariable& request);

  Reply answer(const request::ListThreads&);
  Reply answer(const request::CurrentThread&);
  Reply answer(const request::IsThreadAlive& request);
  Reply answer(const request::SelectThread& request);

  Reply answer(const request::ReadRegisters& request);
  Reply answer(const request::WriteRegisters& request);
  Reply answer(const request::ReadMemory& request);
  Reply answer(const request::WriteMemory& request);
  Reply answer(const request::ReadObject& request);
  Reply answer(const request::WriteSignalInfo& request);
  Reply answer(const request::FindThreadLocal& request);

  Reply answer(const request::ChangeBreakpoint& request);
  Reply answer(const request::ChangeWatchpoint& request);
  Reply answer(const request::PassSignals& request);
  Reply answer(const request::WhyStopped&);
  Reply answer(const request::Resume& request);

  Reply answer(const request::OpenFile& request) { return files_.open(request); }
  Reply answer(const request::ReadFile& request) { return files_.read(request); }
  Reply answer(const request::DescribeFile& request) { return files_.describe(request); }
  Reply answer(const request::CloseFile& request) { return files_.close(request); }

  Reply whole_object(request::ReadObject::Kind kind);
  Reply report(const Stop& stop);
  void check_loader();
  std::vector<TimelineThread> threads() const;
  bool exists(RecordedTid thread) const;
  RecordedTid selected_thread() const;
  std::string id_of(RecordedTid thread) const;

  Connection& connection_;
  Timeline& timeline_;
  Tell tell_;
  Dialect dialect_;
  Modules modules_{timeline_};
  FileNames names_{timeline_, modules_};
  ServedFiles files_{timeline_, names_};
  Execution execution_{timeline_, modules_, names_, dialect_};

  ThreadChoice selected_;
  ThreadChoice selected_to_resume_;
  std::size_t listed_variables_ = 0;
  std::optional<std::uint32_t> checked_execs_;
  bool is_running_ = false;
  bool is_released_ = false;
};

}  // namespace drec::gdb
