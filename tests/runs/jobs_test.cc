// Many recorders on the threads of one process.
#include "workflows/campaign/jobs.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <random>
#include <thread>

#include "base/error.h"
#include "tests/runs/shell_trials.h"

namespace drec::test {
namespace {

using namespace std::chrono_literals;

Result<> for_each_number(const CampaignOptions& campaign, int count,
                         const std::function<Result<>(int)>& work) {
  std::atomic<int> next = 0;
  return run_jobs(campaign, [&]() -> Result<bool> {
    const int number = next++;
    if (number >= count) return false;
    DREC_TRY(work(number));
    return true;
  });
}

Result<> expect_output(const TrialPlan& plan, const std::string& expected) {
  std::string output;
  const Trial trial = DREC_TRY(run_trial(printing_to(output, plan)));
  if (output == expected) return {};
  return failure("a run printed '{}' and '{}', not '{}'", output, trial.last_errors, expected);
}

std::ptrdiff_t count_entries(const char* folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

// In a process of its own, whose status is that of `body`.
pid_t start_process(const std::function<int()>& body) {
  const pid_t pid = fork();
  if (pid == 0) _exit(body());
  REQUIRE(pid > 0);
  return pid;
}

int wait_for(pid_t pid) {
  int status = -1;
  CHECK(waitpid(pid, &status, 0) == pid);
  return status;
}

TEST_CASE("parallel runs get their own output, signals and status, and reap no other child") {
  const pid_t bystander = start_process([] { return 42; });
  must(for_each_number(patient_campaign(6), 60, [](int number) -> Result<> {
    std::string output;
    TrialPlan plan = printing_to(
        output, plan_script(fmt::format(
                    "trap 'echo {0} | cat' USR1; kill -USR1 $$; (exit {0}) & wait $!", number)));
    plan.is_logged = number % 2 == 0;
    Trial trial = DREC_TRY(run_trial(plan));
    if (!has_exited(trial, number) || output != fmt::format("{}\n", number)) {
      return failure("run {} printed '{}' and ended with {}", number, output, trial.ending.code);
    }
    if (number % 10 != 0) return {};
    const std::optional<std::string> flaw = find_flaw(DREC_TRY(trial.log.write()), true);
    return flaw ? failure("run {}: {}", number, *flaw) : Result<>{};
  }));
  CHECK(wait_for(bystander) == W_EXITCODE(42, 0));
}

TEST_CASE("a guest inherits no descriptor but its three, and may use all cores") {
  const Descriptor without_cloexec{open("/dev/null", O_RDONLY)};
  cpu_set_t cores{};
  REQUIRE(sched_getaffinity(0, sizeof cores, &cores) == 0);
  must(for_each_number(patient_campaign(4), 20, [&](int) {
    return expect_output(plan_script("ls /proc/self/fd; env -i nproc"),
                         fmt::format("0\n1\n2\n3\n{}\n", CPU_COUNT(&cores)));
  }));
}

TEST_CASE("many jobs outgrow the limit on descriptors, which their guests still find") {
  constexpr int kJobs = 16;
  const pid_t pid = start_process([] {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 64;
    setrlimit(RLIMIT_NOFILE, &limit);
    const auto run = [](int) { return expect_output(plan_script("sleep 0.1; ulimit -n"), "64\n"); };
    return for_each_number(patient_campaign(kJobs), kJobs, run) ? 0 : 1;
  });
  CHECK(wait_for(pid) == 0);
}

TEST_CASE("runs leave no descriptor, process or memory behind") {
  const auto run = [](int count) {
    must(for_each_number(patient_campaign(2), count, [](int number) -> Result<> {
      TrialPlan plan = plan_trial(patient_campaign(), {"/bin/true"});
      plan.is_logged = number % 2 == 0;
      plan.record.steady = number % 3 == 0;
      Trial trial = DREC_TRY(run_trial(plan));
      if (number % 20 == 0) DREC_TRY(trial.log.write());
      return {};
    }));
  };
  run(30);
  const std::ptrdiff_t descriptors = count_entries("/proc/self/fd");
  const std::size_t heap = mallinfo2().uordblks;
  run(200);
  CHECK(count_entries("/proc/self/fd") == descriptors);
  CHECK(mallinfo2().uordblks < heap + (64 << 10));
  CHECK(waitpid(-1, nullptr, WNOHANG | __WALL) == -1);
}

TEST_CASE("no process outlives a campaign that is killed at any moment") {
  std::minstd_rand dice{1};
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  for (int round = 0; round < 30; ++round) {
    const pid_t pid = start_process([] {
      const auto run = [](int number) -> Result<> {
        DREC_TRY(run_trial(plan_script(number % 4 == 3 ? "setsid sleep 100 & sleep 100" : ":")));
        return {};
      };
      return for_each_number(patient_campaign(8), 1000, run) ? 0 : 1;
    });
    std::this_thread::sleep_for(std::chrono::microseconds{dice() % (1000U << round % 8)});
    kill(pid, SIGKILL);
    const auto deadline = std::chrono::steady_clock::now() + 30s;
    while (waitpid(-1, nullptr, WNOHANG | __WALL) >= 0) {
      REQUIRE(std::chrono::steady_clock::now() < deadline);
      std::this_thread::sleep_for(100us);
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

TEST_CASE("the first error ends all jobs") {
  const Result<> outcome = for_each_number(patient_campaign(4), INT32_MAX, [](int number) {
    return number == 100 ? failure("the hundredth") : Result<>{};
  });
  REQUIRE(!outcome);
  CHECK(outcome.error().message == "the hundredth");
}

}  // namespace
}  // namespace drec::test
