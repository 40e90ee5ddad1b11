#include "drec/hash.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <set>
#include <span>

#include "cli/command.h"
#include "cli/diff/difference_text.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/progress.h"
#include "cli/printing/text.h"
#include "cli/running/processes.h"
#include "cli/usage/values.h"

namespace drec::cli {
namespace {

struct Settings {
  HashOptions options;
  std::filesystem::path stdout_file;
};

// What the guest prints would drown the result. Its complaints may explain a failure, though.
class GuestOutput {
 public:
  bool open(const std::filesystem::path& file) {
    stdout_.reset(std::fopen(file.c_str(), "we"));
    return stdout_ != nullptr;
  }

  void take(Channel channel, std::string_view bytes) {
    constexpr std::size_t kMostKept = 400;
    if (channel == Channel::kStderr) {
      complaint_ += bytes;
      complaint_.erase(0, complaint_.size() - std::min(complaint_.size(), kMostKept));
    } else if (stdout_ &&
               std::fwrite(bytes.data(), 1, bytes.size(), stdout_.get()) != bytes.size()) {
      write_error_ = errno;
    }
  }

  // False, with errno set, if something is lost.
  bool flush() {
    errno = write_error_;
    return write_error_ == 0 && (!stdout_ || std::fflush(stdout_.get()) == 0);
  }

  std::string last_complaint() const { return std::string{last_line_of(complaint_)}; }

 private:
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> stdout_{nullptr, std::fclose};
  int write_error_ = 0;
  std::string complaint_;
};

Result<HashResult> audit_with_progress(HashOptions options, GuestOutput& output, Console& console) {
  Progress progress{"hashing", console, "run"};
  std::set<std::string> warnings;
  options.record.may_handle_sigsegv = true;
  options.record.on_warning = [&](const std::string& warning) {
    const auto lock = progress.borrow_console();
    if (warnings.insert(warning).second) console.warning(warning);
  };
  options.on_output = std::bind_front(&GuestOutput::take, &output);
  options.on_progress = std::bind_front(&Progress::update, &progress);
  return hash(options);
}

void say_what_is_hashed(const HashResult& audit, Console& console) {
  constexpr std::size_t kMostNamed = 3;
  const std::vector<std::string>& plain = audit.plain_programs;
  if (plain.empty()) return;
  std::string names;
  for (std::size_t nth = 0; nth < std::min(plain.size(), kMostNamed); ++nth) {
    names += (nth == 0 ? "" : ", ") + plain[nth];
  }
  if (plain.size() > kMostNamed) names += fmt::format(" and {} more", plain.size() - kMostNamed);
  console.note(fmt::format(
      "not built with drec cc, so hashed by the kinds of events and the output: {}", names));
}

void comment_on(const HashResult& audit, const Settings& settings, const GuestOutput& output,
                Console& console) {
  say_what_is_hashed(audit, console);
  console.report_unsteady(audit.unsteady);
  const HashGroup& first = audit.groups.front();
  if (audit.groups.size() == 1 && first.ending != Ending{}) {
    const std::string complaint = output.last_complaint();
    console.note(describe_ending(first.ending) +
                 (complaint.empty() ? "" : ", after it said: " + complaint));
  }
  if (audit.groups.size() == 1 && first.count > 1)
    console.note(fmt::format("all {} runs have this hash", first.count));
  if (!audit.why_not_located.empty()) {
    console.warning("cannot say where the runs differ: " + audit.why_not_located);
  }
  if (audit.groups.size() > 1 && !settings.options.record.steady) {
    console.note("--steady fixes clocks, random bytes, addresses and short reads");
  }
  if (!first.log.empty()) console.suggest("replay", first.log);
}

std::string describe(const HashResult& audit, std::uint64_t runs) {
  constexpr std::size_t kMostListed = 20;
  const std::vector<HashGroup>& groups = audit.groups;
  if (groups.size() == 1) return groups.front().hash + '\n';
  std::string text = fmt::format("{} hashes in {} runs\n", groups.size(), runs);
  for (const HashGroup& group : std::span{groups}.first(std::min(groups.size(), kMostListed))) {
    text += fmt::format("{}  {} {}, status {}\n", group.hash, group.count,
                        group.count == 1 ? "run" : "runs", group.ending.exit_status());
  }
  if (groups.size() > kMostListed)
    text += fmt::format("and {} more, which --json lists\n", groups.size() - kMostListed);
  if (!audit.first_difference) return text;
  return text + describe_difference(*audit.first_difference, groups[0].hash, groups[1].hash);
}

Result<int> run(Settings settings, const Arguments& arguments, Console& console) {
  settings.options.record.command = arguments.guest;
  const std::string writing = "write " + settings.stdout_file.native();
  GuestOutput output;
  if (!settings.stdout_file.empty() && !output.open(settings.stdout_file))
    return failed_to(writing);
  const Result<HashResult> audit = audit_with_progress(settings.options, output, console);
  if (!audit) return audit.error();
  if (!output.flush()) return failed_to(writing);

  const Result<> printed =
      print(arguments.json ? json_line(*audit) : describe(*audit, settings.options.runs));
  if (!printed) return printed.error();
  comment_on(*audit, settings, output, console);
  return audit->groups.size() > 1 ? kStatusFound : 0;
}

}  // namespace

Command hash_command() {
  const auto settings = std::make_shared<Settings>();
  HashOptions& options = settings->options;
  return {
      .name = "hash",
      .summary = "Print one hash of how a command runs, or find why it differs between runs",
      .example = "drec hash --runs 20 -- ./test --all",
      .operands = Command::Operands::kGuest,
      .options =
          {
              {"--runs", "N", "Run it N times, and group the runs by hash",
               store(options.runs, parse_count)},
              steady_option(options.record.steady),
              cpu_option(options.record.cpu),
              {"--timeout", "T", "End each run after T (500ms, 30s, 2m)",
               store(options.record.timeout, parse_duration)},
              {"--stdout", "FILE", "Write the guest's output here; otherwise it is dropped",
               store(settings->stdout_file, parse_path)},
              {"-o", "DIR", "Keep one log for each hash here", store(options.folder, parse_path)},
          },
      .run = [settings](const Arguments& arguments,
                        Console& console) { return run(*settings, arguments, console); },
  };
}

}  // namespace drec::cli
