#include "workflows/runs/native_run.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/pipe.h"
#include "base/steady_clock.h"
#include "base/text.h"

namespace drec {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// posix_spawn cannot set a limit, nor tie the child's life to ours.
struct Start {
  // It shares our memory, and so may only make system calls.
  static int in_child(void* data) {
    Start& start = *static_cast<Start*>(data);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    for (int number = 0; number <= STDERR_FILENO; ++number) dup2(start.descriptors[number], number);
    for (int number = 1; number < NSIG; ++number) std::signal(number, SIG_DFL);
    const sigset_t none{};
    sigprocmask(SIG_SETMASK, &none, nullptr);
    execve(start.program, start.arguments.data(), start.environment.data());
    start.error = errno;
    return EXIT_FAILURE;
  }

  const char* program;
  std::vector<char*> arguments, environment;
  std::array<int, 3> descriptors;
  int error = 0;
};

class Process {
 public:
  Process() = default;
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(); }

  Result<> start(const NativeRun& run, const Descriptor& output, const Descriptor& errors) {
    Start start{run.program.c_str(),
                pointers_to(run.arguments),
                pointers_to(run.environment),
                {run.input.get(), output.get(), errors.get()}};
    Bytes stack(std::size_t{64} << 10);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int handle = -1;
    pid_ = clone(Start::in_child, stack.data() + stack.size(),
                 CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &start, &handle);
    if (pid_ < 0) start.error = errno;
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    handle_ = Descriptor{handle};
    if (start.error == 0) return {};
    Error error = system_failure("run " + printable(run.program), start.error);
    if (start.error == ENOENT) error.message += "; its interpreter or loader is missing";
    return error;
  }

  const Descriptor& handle() const { return handle_; }

  // The group's id cannot be another's before its leader is reaped.
  Ending end() {
    if (pid_ <= 0) return {};
    kill(-pid_, SIGKILL);
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return WIFSIGNALED(status) ? Ending{Ending::Kind::kKilled, WTERMSIG(status)}
                               : Ending{Ending::Kind::kExited, WEXITSTATUS(status)};
  }

 private:
  pid_t pid_ = 0;
  Descriptor handle_;
};

}  // namespace

Result<Ending> run_natively(const NativeRun& run) {
  constexpr int kMillisecondsBetweenChecks = 20;
  // Output goes to a pipe, as it does in a recorded run.
  const Pipe output = DREC_TRY(make_pipe());
  const Pipe errors = DREC_TRY(make_pipe());
  Process process;
  DREC_TRY(process.start(run, output.to, errors.to));

  std::array<char, std::size_t{1} << 16> buffer;
  const SteadyClock::time_point deadline = SteadyClock::now() + run.timeout;
  std::optional<Ending> ending;
  while (SteadyClock::now() < deadline && !run.stop.stop_requested()) {
    std::array<pollfd, 3> waits{{{output.from.get(), POLLIN, 0},
                                 {errors.from.get(), POLLIN, 0},
                                 {process.handle().get(), POLLIN, 0}}};
    if (poll(waits.data(), waits.size(), kMillisecondsBetweenChecks) < 0 && errno != EINTR) {
      return system_failure("wait for " + printable(run.program));
    }
    const auto& [printed, complained, ended] = waits;
    for (const pollfd* pipe : {&printed, &complained}) {
      const ssize_t count = pipe->revents != 0 ? read(pipe->fd, buffer.data(), buffer.size()) : 0;
      if (count <= 0) continue;
      run.on_output(pipe == &printed ? Channel::kStdout : Channel::kStderr,
                    {buffer.data(), static_cast<std::size_t>(count)});
    }
    if (ending && printed.revents == 0 && complained.revents == 0) break;
    if (!ending && ended.revents != 0) ending = process.end();
  }
  return ending.value_or(Ending{Ending::Kind::kTimedOut});
}

}  // namespace drec
