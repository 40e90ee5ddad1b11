// drec's own messages, on a stderr that it shares with the guest.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "drec/ending.h"
#include "drec/replay.h"
#include "drec/result.h"

namespace drec::cli {

// Each message is one harmless line that starts with "drec: ". For one thread at a time.
class Console {
 public:
  // `program` is how drec was called, for the commands that it suggests.
  explicit Console(std::string program);

  void be_quiet() { quiet_ = true; }
  bool is_quiet() const { return quiet_; }
  bool is_terminal() const { return terminal_; }

  void note(std::string_view text);    // Dropped when quiet.
  void remark(std::string_view text);  // Never dropped.
  void warning(std::string_view text);
  void error(std::string_view text);
  void detail(std::string_view text);  // Indented, below an error.
  void suggest(std::string_view command, const std::filesystem::path& log);

  // On a terminal, the next text replaces it. False if this is no time to show it.
  bool show_progress(std::string_view text);
  void clear_progress();

  Result<> write_guest_output(Channel channel, std::string_view bytes);

  // The first message after a guest's output. A recorded guest writes to stderr itself, so drec
  // cannot know whether its last line is finished. Outside a terminal this message may therefore
  // join that line, and it does so alike in a recording and in its replays.
  void report_ending(const Ending& ending);
  void report_unsteady(const std::vector<std::string>& noises);

 private:
  enum class Line { kEmpty, kGuest, kProgress };  // What the cursor's line holds.

  void write_line(std::string_view colour, std::string_view text);

  std::string program_;
  bool terminal_;
  bool colour_;
  bool stdout_joins_stderr_;
  bool quiet_ = false;
  bool guest_owns_terminal_ = false;
  Line line_ = Line::kEmpty;
};

}  // namespace drec::cli
