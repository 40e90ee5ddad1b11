#include "cli/running/processes.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace drec::cli {
namespace {

std::vector<char*> pointers_to(const Words& command) {
  std::vector<char*> pointers;
  for (const std::string& word : command) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Error cannot_run(const Words& command, int code) {
  return {code == ENOENT ? ErrorKind::kCommandNotFound : ErrorKind::kNotExecutable,
          fmt::format("cannot run {}: {}", command.front(), std::strerror(code))};
}

Result<pid_t> spawn(const Words& command, const posix_spawn_file_actions_t* actions,
                    const posix_spawnattr_t* attributes) {
  pid_t child = 0;
  const int code = posix_spawnp(&child, command.front().c_str(), actions, attributes,
                                pointers_to(command).data(), environ);
  if (code != 0) return cannot_run(command, code);
  return child;
}

}  // namespace

Error failed_to(std::string_view doing) {
  return {ErrorKind::kFailed, fmt::format("cannot {}: {}", doing, std::strerror(errno))};
}

std::filesystem::path find_in_path(const std::string& name) {
  const char* folders = std::getenv("PATH");
  if (name.find('/') != std::string::npos) return name;
  std::istringstream list{folders != nullptr ? folders : "/usr/bin:/bin"};
  for (std::string folder; std::getline(list, folder, ':');) {
    std::filesystem::path path = std::filesystem::path{folder} / name;
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

Error become(const Words& command) {
  execvp(command.front().c_str(), pointers_to(command).data());
  return cannot_run(command, errno);
}

Result<int> run_in_own_place(const Words& command, const std::function<void()>& clean_up) {
  sigset_t awaited, before;
  sigemptyset(&awaited);
  for (const int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&awaited, number);
  sigprocmask(SIG_BLOCK, &awaited, &before);
  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, the status is lost.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const Result<pid_t> child = spawn(command, nullptr, &attributes);
  posix_spawnattr_destroy(&attributes);

  int status = 0;
  while (child && waitpid(*child, &status, WNOHANG) == 0) {
    const int number = sigwaitinfo(&awaited, nullptr);
    if (number > 0 && number != SIGCHLD) kill(*child, number);
  }
  clean_up();
  if (!child) return child.error();
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  std::signal(WTERMSIG(status), SIG_DFL);
  std::raise(WTERMSIG(status));
  return 128 + WTERMSIG(status);
}

Result<std::string> first_line_of(const Words& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return failed_to("create a pipe");
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  const Result<pid_t> child = spawn(command, &actions, nullptr);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);

  std::string text;
  std::array<char, PATH_MAX> part{};
  for (ssize_t count = 0; (count = read(ends[0], part.data(), part.size())) > 0;)
    text.append(part.data(), count);
  close(ends[0]);
  if (!child) return child.error();
  waitpid(*child, nullptr, 0);
  return text.substr(0, text.find('\n'));
}

}  // namespace drec::cli
