#include "workflows/runs/sandbox.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.h"
#include "base/environment.h"
#include "base/error.h"
#include "base/text.h"

namespace drec {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostEntries = 100'000;
constexpr std::uint64_t kMostBytes = std::uint64_t{4} << 30;

// A child that another thread has forked holds our descriptors until its exec, and a program that
// is open for writing cannot be run. The lock lasts as long as any such descriptor.
void copy_file(const fs::path& from, const fs::path& to, bool is_program, std::error_code& error) {
  constexpr std::size_t kPiece = std::size_t{1} << 30;
  const Descriptor source{open(from.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  Descriptor target{source ? open(to.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU) : -1};
  if (target && is_program) flock(target.get(), LOCK_EX);
  ssize_t count = target ? 1 : -1;
  while (count > 0) count = sendfile(target.get(), source.get(), nullptr, kPiece);
  if (count < 0) return error.assign(errno, std::generic_category());
  target = {};
  if (is_program) flock(Descriptor{open(to.c_str(), O_RDONLY | O_CLOEXEC)}.get(), LOCK_SH);
}

bool lies_in(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_relative(folder);
  return !relative.empty() && *relative.begin() != "..";
}

}  // namespace

Result<Sandbox> Sandbox::open(const fs::path& folder, const fs::path& left_out) {
  Sandbox sandbox;
  std::error_code error, ignored;
  sandbox.folder_ = fs::canonical(folder, error);
  if (!error &&
      lies_in(fs::canonical(fs::temp_directory_path(ignored), ignored), sandbox.folder_)) {
    return make_error(ErrorKind::kInvalidArgument,
                      "the sandbox {} holds the folder for temporary files, where its copies would "
                      "go; choose a smaller one, or set TMPDIR",
                      printable(folder.native()));
  }
  fs::path at = folder;
  std::uint64_t bytes = 0;
  fs::recursive_directory_iterator next;
  if (!error) next = fs::recursive_directory_iterator{sandbox.folder_, error};
  for (; !error && next != end(next); next.increment(error)) {
    at = next->path();
    Entry entry{at.lexically_relative(sandbox.folder_), {}};
    if (lstat(at.c_str(), &entry.status) != 0)
      return system_failure("read " + printable(at.native()));
    if (S_ISDIR(entry.status.st_mode) && fs::equivalent(at, left_out, ignored)) {
      next.disable_recursion_pending();
      continue;
    }
    if (S_ISREG(entry.status.st_mode)) bytes += entry.status.st_size;
    sandbox.entries_.push_back(std::move(entry));
    if (sandbox.entries_.size() > kMostEntries || bytes > kMostBytes) {
      return make_error(
          ErrorKind::kInvalidArgument,
          "the sandbox {} holds more than {} files or {} GiB, and every run would copy "
          "it; keep in it only what the command changes",
          printable(folder.native()), kMostEntries, kMostBytes >> 30);
    }
  }
  if (error) return system_failure("read the sandbox " + printable(at.native()), error.value());
  return sandbox;
}

Result<ScratchFolder> Sandbox::copy_for(RecordOptions& run) const {
  ScratchFolder root = DREC_TRY(ScratchFolder::create());
  for (const Entry& entry : entries_) DREC_TRY(copy(entry, root.path()));
  // Backwards, since filling a folder changes its time and takes the right to write to it.
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    const fs::path path = root.path() / entry->name;
    const std::array times{entry->status.st_atim, entry->status.st_mtim};
    utimensat(AT_FDCWD, path.c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
    if (!S_ISLNK(entry->status.st_mode)) chmod(path.c_str(), entry->status.st_mode & ACCESSPERMS);
  }

  run.directory = root.path();
  if (!run.environment) run.environment = own_environment();
  set_variable(*run.environment, "PWD", root.path().native());
  if (!run.command.empty() && run.command.front().find('/') != std::string::npos) {
    run.command.front() = find_program(run.command.front(), root.path());
  }
  return root;
}

fs::path Sandbox::find_program(const fs::path& name, const fs::path& root) const {
  std::error_code ignored;
  const fs::path inside = (root / name).lexically_normal();
  if (lies_in(inside, root) && fs::exists(inside, ignored)) return name;
  // A script that works next to itself would change the original.
  fs::path outside = fs::absolute(name, ignored);
  const fs::path real = fs::canonical(outside.parent_path(), ignored) / outside.filename();
  if (!lies_in(real, folder_)) return outside;
  const fs::path copied = "." / real.lexically_relative(folder_);
  return fs::exists(root / copied, ignored) ? copied : outside;
}

Result<> Sandbox::copy(const Entry& entry, const fs::path& root) const {
  const fs::path from = folder_ / entry.name;
  const fs::path to = root / entry.name;
  const mode_t mode = entry.status.st_mode;
  std::error_code error;
  if (S_ISDIR(mode)) {
    fs::create_directory(to, error);
  } else if (S_ISLNK(mode)) {
    // It leads to the copy of its target if there is one, and else to the same place as before.
    const fs::path target = fs::read_symlink(from, error);
    std::error_code unresolved;
    const fs::path meant = fs::weakly_canonical(from.parent_path() / target, unresolved);
    const bool stays =
        target.is_relative() && lies_in((to.parent_path() / target).lexically_normal(), root);
    const fs::path moved =
        lies_in(meant, folder_) ? root / meant.lexically_relative(folder_) : meant;
    if (!error) fs::create_symlink(stays || unresolved ? target : moved, to, error);
  } else if (S_ISFIFO(mode)) {
    if (mkfifo(to.c_str(), S_IRUSR | S_IWUSR) != 0) error.assign(errno, std::generic_category());
  } else if (S_ISREG(mode)) {
    copy_file(from, to, (mode & S_IXUSR) != 0, error);
  }
  return error ? Result<>{system_failure("copy " + printable(from.native()), error.value())}
               : Result<>{};
}

}  // namespace drec
