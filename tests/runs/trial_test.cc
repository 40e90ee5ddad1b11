#include <algorithm>
#include <csignal>
#include <filesystem>
#include <sstream>

#include "base/scratch_file.h"
#include "drec/log.h"
#include "tests/runs/shell_trials.h"
#include "tests/support/scratch_folder.h"

namespace drec::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

void check_that_it_replays(TrialLog& log) {
  CHECK(find_flaw(must(log.write()), false).value_or("") == "");
}

// Nobody may be reaping orphans.
bool is_alive(int pid) {
  const Result<std::string> status = read_whole_file("/proc/" + std::to_string(pid) + "/stat");
  return status && status->find(") Z ") == std::string::npos;
}

TEST_CASE("a log that is written late holds the program that ran") {
  const ScratchFolder folder;
  fs::copy_file("/bin/date", folder / "program");
  Trial trial = must(run_trial(plan_trial(patient_campaign(), {folder / "program", "+%N"})));
  fs::remove(folder / "program");
  fs::copy_file("/bin/false", folder / "program");

  const Descriptor log = must(trial.log.write());
  CHECK(must(read_info(path_to(log))).warnings.empty());
  const Replay replayed = must(replay(path_to(log), {}));
  CHECK(replayed.verdict == Verdict::kFaithful);
  CHECK(!trial.log.write());
}

TEST_CASE("a log names a program that was overwritten before it was written") {
  const ScratchFolder folder;
  fs::copy_file("/bin/date", folder / "program");
  Trial trial = must(run_trial(plan_trial(patient_campaign(), {folder / "program", "+%N"})));
  write_file(folder / "program", read_file("/bin/false"));

  const Descriptor log = must(trial.log.write());
  const std::vector<std::string> warnings = must(read_info(path_to(log))).warnings;
  REQUIRE(warnings.size() == 1);
  CHECK(warnings[0].starts_with((folder / "program").native() + " changed"));
  CHECK(find_flaw(log, false));
}

TEST_CASE("a log holds each version of a program that its guest overwrites") {
  const ScratchFolder folder;
  TrialPlan plan = plan_script("cp /bin/date x && ./x +%N && cat /bin/echo > x && ./x $$");
  plan.record.directory = folder.path();
  Trial trial = must(run_trial(plan));
  CHECK(has_exited(trial, 0));
  check_that_it_replays(trial.log);
}

TEST_CASE("a log that is too large to wait in memory is whole") {
  Trial trial = must(run_trial(plan_script("head -c 40000000 /dev/urandom")));
  CHECK(has_exited(trial, 0));
  check_that_it_replays(trial.log);
}

TEST_CASE("a run whose log outgrows its limit goes on to its own ending") {
  TrialPlan plan = plan_script("head -c 60000000 /dev/urandom; exit 7");
  plan.record.max_size = 4 << 20;
  Trial trial = must(run_trial(plan));
  CHECK(has_exited(trial, 7));
  const Result<Descriptor> log = trial.log.write();
  REQUIRE(!log);
  CHECK(log.error().message.find("size limit") != std::string::npos);
}

TEST_CASE("a steady run prints the same with a log and without") {
  TrialPlan plan = plan_script("date +%s.%N; od -N16 -x /dev/urandom");
  CHECK(output_of(plan) != output_of(plan));
  plan.record.steady = true;
  const std::string logged = output_of(plan);
  plan.is_logged = false;
  CHECK(output_of(plan) == logged);
  CHECK(!must(run_trial(plan)).log.write());
}

TEST_CASE("the time limit ends a run that sleeps, spins or floods its output") {
  for (const std::string script :
       {"sleep 600", "while :; do :; done", "yes >&2", "kill -STOP $$"}) {
    for (const bool is_logged : {true, false}) {
      CAPTURE(script);
      TrialPlan plan = plan_script("trap '' TERM; " + script);
      plan.record.timeout = 100ms;
      plan.is_logged = is_logged;
      Trial trial = must(run_trial(plan));
      CHECK(trial.ending.kind == Ending::Kind::kTimedOut);
      CHECK(trial.last_errors.size() <= 2000);
      if (is_logged) check_that_it_replays(trial.log);
    }
  }
}

TEST_CASE("a daemon is ended, and does not make its run time out") {
  std::string output;
  TrialPlan plan = printing_to(output, plan_script("setsid sleep 600 & echo $!; exit 3"));
  plan.record.timeout = 4s;
  plan.record.linger = 4s;
  const Trial trial = must(run_trial(plan));
  CHECK(has_exited(trial, 3));
  CHECK(trial.warnings.size() == 1);
  CHECK(!is_alive(std::stoi(output)));
}

TEST_CASE("a stop ends all processes of a run") {
  std::stop_source stop;
  CampaignOptions campaign = patient_campaign();
  campaign.stop = stop.get_token();
  TrialPlan plan = plan_script(
      "setsid sleep 600 & a=$!; while :; do :; done & echo $$ $a $!; wait; echo ended >&2",
      campaign);
  std::string output;
  plan.on_output = [&](Channel, std::string_view bytes) {
    output += bytes;
    stop.request_stop();
  };
  const Trial trial = must(run_trial(plan));
  CHECK(trial.ending.kind != Ending::Kind::kTimedOut);
  CHECK(trial.warnings.empty());
  int count = 0;
  std::istringstream pids{output};
  for (int pid = 0; pids >> pid; ++count) CHECK(!is_alive(pid));
  CHECK(count == 3);

  // Nor does a later one get anywhere.
  output.clear();
  must(run_trial(plan));
  CHECK(output.empty());
}

TEST_CASE("a guest that signals its whole group reaches only itself") {
  const Trial trial = must(run_trial(plan_script("kill -TERM 0")));
  CHECK(trial.ending.kind == Ending::Kind::kKilled);
  CHECK(trial.ending.code == SIGTERM);
}

TEST_CASE("a command that cannot start is an error") {
  const ScratchFolder folder;
  write_file(folder / "script", "#!/no/such/interpreter\n");
  fs::permissions(folder / "script", fs::perms::owner_all);
  const Result<Trial> trial = run_trial(plan_trial(patient_campaign(), {folder / "script"}));
  REQUIRE(!trial);
  CHECK(trial.error().kind == ErrorKind::kCommandNotFound);
}

}  // namespace
}  // namespace drec::test
