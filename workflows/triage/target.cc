#include "workflows/triage/target.h"

#include <fcntl.h>

#include <algorithm>
#include <csignal>

#include "base/environment.h"
#include "base/error.h"
#include "base/steady_clock.h"
#include "base/text.h"
#include "logformat/chunk.h"
#include "replayer/inspect/elf_module.h"
#include "tracer/record/find_program.h"
#include "workflows/campaign/named_programs.h"
#include "workflows/report/survey.h"
#include "workflows/runs/native_run.h"

namespace drec::triaging {
namespace {

constexpr std::string_view kPlaceholder = "@@";
constexpr std::chrono::seconds kDefaultTimeout{10};

// For a run that drec has made slower.
std::chrono::nanoseconds slow_timeout(std::chrono::nanoseconds usual) {
  return 2 * usual + std::chrono::seconds{10};
}

// They follow the user's own, and so win. The sanitizers' symbolizer would take ten times as long
// as the run. With an abort, a crash shows even where stderr is hidden.
void add_sanitizer_options(std::vector<std::string>& environment, std::string_view more = "") {
  for (const std::string_view name :
       {"ASAN_OPTIONS", "LSAN_OPTIONS", "MSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS"}) {
    std::string options;
    for (const std::string& variable : environment) {
      if (variable.starts_with(std::string{name} + '='))
        options = variable.substr(name.size() + 1) + ':';
    }
    options += "symbolize=0:log_path=stderr:color=never:print_summary=1:abort_on_error=1";
    options += more;
    if (name == "UBSAN_OPTIONS") options += ":print_stacktrace=1:report_error_type=1";
    set_variable(environment, name, options);
  }
}

Descriptor open_program(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  return Descriptor{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
}

bool has_libfuzzer(const Descriptor& program) {
  const std::optional<ElfModule> module = program ? ElfModule::open(program) : std::nullopt;
  return module && holds(text_in(module->section(".rodata")), "libFuzzer: deadly signal");
}

Result<std::uint64_t> hash_program(const std::string& path) {
  const Descriptor file = open_program(path);
  std::uint64_t hash = 0;
  Bytes piece(file ? std::size_t{1} << 20 : 0);
  for (std::uint64_t offset = 0; !piece.empty(); offset += piece.size()) {
    piece.resize(DREC_TRY(file.read_at(offset, piece)));
    hash = logformat::checksum(piece, hash);
  }
  return hash;
}

// The loader and the shell say so by their status, which a program might use too.
bool has_failed_to_start(const Run& run) {
  constexpr std::array kSigns{"error while loading shared libraries", "symbol lookup error",
                              "not found", "No such file", "Permission denied"};
  const std::string said = last_line_of(run.errors);
  const int status = run.ending.exit_status();
  return (holds(said, "' not found (required by") && status != 0) ||
         ((status == 126 || status == 127) &&
          std::ranges::any_of(kSigns, [&](const char* sign) { return holds(said, sign); }));
}

Run conclude(Ending ending, ErrorText errors, std::chrono::nanoseconds duration) {
  Run run{std::move(ending), std::move(errors).take(), std::nullopt, duration};
  run.complaint = find_complaint(run.errors, run.ending.exit_status() != 0);
  if (!run.complaint || run.complaint->is_fatal) return run;
  // A sanitizer that halts at a warning says nothing more before it aborts.
  const bool has_halted =
      run.crash_signal() == SIGABRT && run.errors.ends_with(run.complaint->text);
  if (run.crash_signal() != 0 && !has_halted) run.complaint.reset();
  return run;
}

}  // namespace

bool Run::has_hung() const {
  if (complaint && complaint->is_fatal) return complaint->kind == "timeout";
  return ending.kind == Ending::Kind::kTimedOut;
}

bool Run::has_crashed() const { return !has_hung() && (complaint || crash_signal() != 0); }

int Run::crash_signal() const {
  const int number = ending.exit_status() - 128;
  return reporting::is_crash_signal(number) ? number : 0;
}

Result<Target> Target::open(const TriageOptions& options) {
  Target target;
  target.campaign_ = &options.campaign;
  target.timeout_ = options.campaign.timeout.value_or(kDefaultTimeout);
  target.environment_ = options.campaign.environment.value_or(own_environment());
  add_sanitizer_options(target.environment_);
  target.command_ = options.command;
  Program program = DREC_TRY(find_program({.command = options.command}, target.environment_));
  const auto takes_path = [](const std::string& word) { return holds(word, kPlaceholder); };
  if (std::ranges::none_of(options.command, takes_path) &&
      has_libfuzzer(open_program(program.path))) {
    target.command_.emplace_back(kPlaceholder);
    program.arguments.emplace_back(kPlaceholder);
  }
  target.program_ = std::move(program.path);
  target.arguments_ = std::move(program.arguments);

  target.job_ =
      fmt::format("{} {} {} {}", options.runs.value_or(0), target.timeout_.count(),
                  static_cast<int>(options.campaign.cpu), DREC_TRY(hash_program(target.program_)));
  const std::span arguments = std::span{target.arguments_}.subspan(1);
  for (const std::string& word : arguments) target.job_ += ' ' + quoted_text(word);
  for (const std::string& named : programs_named_by(arguments)) {
    target.job_ += fmt::format(" {}", DREC_TRY(hash_program(named)));
  }
  for (const std::filesystem::path& folder : options.debug_folders) {
    target.job_ += ' ' + quoted_text(folder.native());
  }
  return target;
}

Result<Target::Setup> Target::set_up(const Content& input, std::vector<std::string> words) const {
  Setup setup{DREC_TRY(ScratchFolder::create()), std::move(words), {}};
  const std::string path = setup.folder.path() / ("input" + input.extension);
  DREC_TRY(DREC_TRY(Descriptor::open(path, O_WRONLY | O_CREAT, 0600)).write_at(0, input.bytes));
  setup.standard_input = path;
  for (std::string& word : std::span{setup.words}.subspan(1)) {
    for (std::size_t at = 0; (at = word.find(kPlaceholder, at)) != word.npos; at += path.size()) {
      word.replace(at, kPlaceholder.size(), path);
      setup.standard_input = "/dev/null";
    }
  }
  return setup;
}

Result<Run> Target::run_in(const std::vector<std::string>& environment, const Content& input,
                           std::chrono::nanoseconds timeout) const {
  const Setup setup = DREC_TRY(set_up(input, arguments_));
  const Descriptor standard_input = DREC_TRY(Descriptor::open(setup.standard_input, O_RDONLY));
  ErrorText errors;
  const auto keep_errors = [&](Channel channel, std::string_view bytes) {
    if (channel == Channel::kStderr) errors.add(bytes);
  };
  const SteadyClock::time_point start = SteadyClock::now();
  Ending ending = DREC_TRY(run_natively(
      {program_, setup.words, environment, standard_input, timeout, campaign_->stop, keep_errors}));
  return conclude(std::move(ending), std::move(errors), SteadyClock::now() - start);
}

Result<Run> Target::run(const Content& input, std::chrono::nanoseconds timeout) const {
  Run run = DREC_TRY(run_in(environment_, input, timeout));
  // An interpreter may say the same of its input, but not of an empty one.
  if (!has_failed_to_start(run) ||
      !has_failed_to_start(DREC_TRY(run_in(environment_, {{}, input.extension}, timeout)))) {
    return run;
  }
  return make_error(ErrorKind::kNotExecutable, "the command does not start: {}",
                    printable(last_line_of(run.errors)));
}

Result<Run> Target::run_with_full_stacks(const Content& input) const {
  std::vector<std::string> environment = environment_;
  add_sanitizer_options(environment, ":fast_unwind_on_malloc=0");
  return run_in(environment, input, slow_timeout(timeout_));
}

Result<Run> Target::record(const Content& input) const {
  const Setup setup = DREC_TRY(set_up(input, command_));
  ErrorText errors;
  TrialPlan plan = plan_trial(*campaign_, setup.words);
  plan.record.environment = environment_;
  plan.record.timeout = slow_timeout(timeout_);
  plan.input = setup.standard_input;
  plan.on_output = [&](Channel channel, std::string_view bytes) {
    if (channel == Channel::kStderr) errors.add(bytes);
  };
  Trial trial = DREC_TRY(run_trial(std::move(plan)));
  Run run = conclude(std::move(trial.ending), std::move(errors), trial.duration);
  run.log = std::move(trial.log);
  return run;
}

}  // namespace drec::triaging
