#include "workflows/runs/sandbox.h"

#include <sys/fsuid.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>

#include "base/error.h"
#include "tests/runs/shell_trials.h"
#include "tests/support/scratch_folder.h"
#include "workflows/campaign/jobs.h"

namespace drec::test {
namespace {

namespace fs = std::filesystem;

constexpr char kListing[] =
    "find . -mindepth 1 ! -type l -printf '%p %y %m %T@\\n' | sort; find . -type f | sort | "
    "xargs -d '\\n' cksum";

std::string run_in(const fs::path& folder, const std::string& script) {
  TrialPlan plan = plan_script(script);
  plan.record.directory = folder;
  return output_of(plan);
}

std::string run_in(const Sandbox& sandbox, TrialPlan plan) {
  plan.sandbox = &sandbox;
  return output_of(plan);
}

// Root may write anywhere, but not on a thread with another user's rights to files.
class OrdinaryRights {
 public:
  OrdinaryRights() { setfsuid(kNobody); }
  OrdinaryRights(const OrdinaryRights&) = delete;
  OrdinaryRights& operator=(const OrdinaryRights&) = delete;
  ~OrdinaryRights() { setfsuid(geteuid()); }

 private:
  static constexpr uid_t kNobody = 65534;
};

TEST_CASE("a copy has the names, kinds, rights, times and bytes of the sandbox") {
  const ScratchFolder folder;
  run_in(folder.path(), R"sh(mkdir -p 'a b/empty' && echo 1 > 'a b/"x"' && : > -n && mkfifo pipe &&
      echo 2 > "$(printf '\377')" && truncate -s 1M holes && cp /bin/true program &&
      chmod 440 holes && touch -d 2001-02-03 -- -n 'a b')sh");
  const Sandbox sandbox = must(Sandbox::open(folder.path(), {}));
  const std::string listing = run_in(folder.path(), kListing);
  CHECK(listing.find("./pipe p") != std::string::npos);
  CHECK(run_in(sandbox, plan_script(kListing)) == listing);
}

TEST_CASE("no link, and no path to the program, leads a run to the sandbox itself") {
  const ScratchFolder folder;
  const fs::path box = folder / "box";
  run_in(folder.path(), R"(mkdir box box/sub && echo outside > outside && cd box && echo 0 > file &&
      ln file hard && ln -s file near && ln -s "$PWD/file" far && ln -s ../box/file around &&
      ln -s "$PWD" sub/top && ln -s "$PWD/new" dangling && ln -s loop loop && ln -s ../outside out &&
      ln -s ../box/sub/top/file twice)");
  write_file(box / "script", R"sh(#!/bin/sh
      cd "$(dirname "$0")"
      for name in near far around sub/top/file twice; do echo $name >> $name; done
      echo made > dangling; echo >> hard; cat file new out; rm -r ./*)sh");
  fs::permissions(box / "script", fs::perms::owner_all);
  const Sandbox sandbox = must(Sandbox::open(box, {}));
  const std::string before = run_in(box, kListing);

  for (const fs::path& program :
       {fs::path{"./script"}, box / "script", fs::relative(box / "script")}) {
    CAPTURE(program);
    CHECK(run_in(sandbox, plan_trial(patient_campaign(), {program})) ==
          "0\nnear\nfar\naround\nsub/top/file\ntwice\nmade\noutside\n");
    REQUIRE(run_in(box, kListing) == before);
  }
}

TEST_CASE("an ordinary user can copy and remove folders that may not be written") {
  const OrdinaryRights rights;
  const ScratchFolder folder;
  fs::create_directories(folder / "locked/inner");
  write_file(folder / "locked/inner/file", "text");
  const fs::perms read_only = fs::perms::owner_read | fs::perms::owner_exec;
  for (const char* name : {"locked/inner/file", "locked/inner", "locked"})
    fs::permissions(folder / name, read_only);

  const Sandbox sandbox = must(Sandbox::open(folder.path(), {}));
  RecordOptions run;
  {
    const drec::ScratchFolder copy = must(sandbox.copy_for(run));
    CHECK(read_file(run.directory / "locked/inner/file") == "text");
    CHECK(fs::status(run.directory / "locked").permissions() == read_only);
    fs::permissions(run.directory / "locked/inner", fs::perms::none);
    fs::permissions(run.directory, fs::perms::none);
  }
  CHECK(!fs::exists(run.directory));
  for (const char* name : {"locked", "locked/inner"})
    fs::permissions(folder / name, fs::perms::owner_all);
}

TEST_CASE("parallel runs start programs that were just copied, and their logs outlast the copy") {
  const ScratchFolder folder;
  fs::copy_file("/bin/mkdir", folder / "program");
  const Sandbox sandbox = must(Sandbox::open(folder.path(), {}));
  std::atomic<int> runs = 0;
  must(run_jobs(patient_campaign(6), [&]() -> Result<bool> {
    TrialPlan plan = plan_trial(patient_campaign(), {"./program", "only-once"});
    plan.sandbox = &sandbox;
    Trial trial = DREC_TRY(run_trial(plan));
    if (!has_exited(trial, 0)) return failure("{}", trial.last_errors);
    if (++runs < 60) return true;
    if (const auto flaw = find_flaw(DREC_TRY(trial.log.write()), true)) return failure("{}", *flaw);
    return false;
  }));
}

TEST_CASE("the folder for results is left out of a sandbox") {
  const ScratchFolder folder;
  run_in(folder.path(), "mkdir results other && : > results/log");
  CHECK(run_in(must(Sandbox::open(folder.path(), folder / "results")), plan_script("ls")) ==
        "other\n");
}

TEST_CASE("what cannot be a sandbox is refused with the reason") {
  const ScratchFolder folder;
  run_in(folder.path(), "truncate -s 5G huge");
  const std::pair<fs::path, std::string> cases[] = {{folder / "missing", "No such file"},
                                                    {folder / "huge", "Not a directory"},
                                                    {folder.path(), "4 GiB"},
                                                    {fs::temp_directory_path(), "TMPDIR"}};
  for (const auto& [path, reason] : cases) {
    const Result<Sandbox> sandbox = Sandbox::open(path, {});
    REQUIRE(!sandbox);
    INFO(sandbox.error().message);
    CHECK(sandbox.error().message.find(reason) != std::string::npos);
  }
}

}  // namespace
}  // namespace drec::test
