// The rows of files and terminals against the running kernel.
#include <asm/termbits.h>
#include <doctest/doctest.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <ostream>

#include "syscalls/x86_64/newer_numbers.h"
#include "tests/support/scratch_folder.h"
#include "tests/syscalls/kernel_probe.h"

namespace drec::test {
namespace {

struct FileProbe : KernelProbe {
  FileProbe() {
    call(SYS_write, file, in("0123456789"), 10);
    own(pipe_ends[0]);
    own(pipe_ends[1]);
  }

  int* make_pipe() {
    int* ends = *out<int[2]>();
    call(SYS_pipe2, ends, O_CLOEXEC);
    return ends;
  }

  ScratchFolder folder;
  std::string path = folder / "file";
  int file = open(SYS_openat, AT_FDCWD, text(path), O_RDWR | O_CREAT, 0600);
  int* pipe_ends = make_pipe();
};

TEST_CASE_FIXTURE(FileProbe, "a short read writes only what its result counts") {
  CHECK(call(SYS_pread64, file, out(64), 64, 4).written == 6);
  CHECK(call(SYS_read, file, out(64), 64).written == 0);
  CHECK(attempt(SYS_read, -1, out(64), 64).written == 0);

  const std::array<iovec, 4> iovecs{{{out(3), 3}, {nullptr, 0}, {out(20), 20}, {out(5), 5}}};
  CHECK(call(SYS_preadv, file, in_struct(iovecs), kGarbage | 4, 0).written == 10);
  CHECK(call(SYS_preadv2, file, in_struct(iovecs), 4, 8, 0, 0).written == 2);
}

TEST_CASE_FIXTURE(FileProbe, "a read that faults may have filled its whole buffer") {
  call(SYS_write, pipe_ends[1], in("0123456789"), 10);
  const Probed probed = attempt(SYS_read, pipe_ends[0], out(4), 10);
  CHECK(probed.result == -EFAULT);
  CHECK(probed.written == 10);
}

TEST_CASE_FIXTURE(FileProbe, "the payload is what reached the descriptor") {
  const std::array<iovec, 3> iovecs{{{in("ab"), 2}, {nullptr, 0}, {in("cde"), 3}}};
  CHECK(call(SYS_writev, pipe_ends[1], in_struct(iovecs), 3).payload == "abcde");
  CHECK(call(SYS_pwritev2, file, in_struct(iovecs), 3, 0, 0, 0).payload == "abcde");
  CHECK(call(SYS_vmsplice, pipe_ends[1], in_struct(iovecs), 3, 0).payload == "abcde");
  CHECK(call(SYS_vmsplice, pipe_ends[0], in_struct(iovec{out(64), 64}), 1, 0).written == 10);

  call(SYS_fcntl, pipe_ends[1], F_SETPIPE_SZ, 4096);
  call(SYS_fcntl, pipe_ends[1], F_SETFL, O_NONBLOCK);
  CHECK(call(SYS_write, pipe_ends[1], out(8192), 8192).payload.size() == 4096);
  CHECK(attempt(SYS_write, pipe_ends[1], out(8192), 8192).payload.empty());
}

TEST_CASE_FIXTURE(FileProbe, "transfers advance their offsets") {
  CHECK(call(SYS_sendfile, pipe_ends[1], file, in_struct(2L), 4).written == 8);
  CHECK(call(SYS_splice, pipe_ends[0], nullptr, file, in_struct(20L), 4, 0).written == 8);
  CHECK(call(SYS_copy_file_range, file, in_struct(0L), file, in_struct(40L), 4, 0).written == 16);
}

TEST_CASE_FIXTURE(FileProbe, "the status of a file fills the kernel's struct") {
  call(SYS_stat, text(path), out<struct stat>());
  call(SYS_lstat, text(path), out<struct stat>());
  call(SYS_fstat, file, out<struct stat>());
  call(SYS_newfstatat, AT_FDCWD, text(path), out<struct stat>(), 0);
  call(SYS_statx, AT_FDCWD, text(path), 0, STATX_BASIC_STATS, out<struct statx>());
  call(SYS_statfs, text(path), out<struct statfs>());
  call(SYS_fstatfs, file, out<struct statfs>());
  call(SYS_utimensat, file, nullptr, in_struct(std::array<timespec, 2>{}), 0);
  CHECK(attempt(SYS_stat, text(path + "x"), out<struct stat>()).written == 0);

  attempt(rows::kSysCachestat, file, in_struct(std::array<long, 2>{}), out(40), 0);
  attempt(rows::kSysFileGetattr, AT_FDCWD, text(path), out(64), 64, 0);
  attempt(rows::kSysFchmodat2, AT_FDCWD, text(path), 0600, 0);
}

TEST_CASE_FIXTURE(FileProbe, "names are counted by the result") {
  const std::string link = folder / "link";
  call(SYS_symlinkat, text("target"), AT_FDCWD, text(link));
  CHECK(call(SYS_readlink, text(link), out(64), 64).written == 6);
  CHECK(call(SYS_readlinkat, AT_FDCWD, text(link), out(3), kGarbage | 3).written == 3);
  call(SYS_renameat2, AT_FDCWD, text(link), AT_FDCWD, text(link + "2"), 0);
  call(SYS_getcwd, out(4096), 4096);
  for (const std::uint32_t number : {SYS_getdents, SYS_getdents64}) {
    const int listing = open(SYS_open, text(folder.path()), O_DIRECTORY, 0);
    const Probed probed = call(number, listing, out(1000), kGarbage | 1000);
    CHECK(probed.written == probed.result);
  }
}

TEST_CASE_FIXTURE(FileProbe, "asking for the size of an attribute writes nothing") {
  if (attempt(SYS_fsetxattr, file, text("user.a"), in("value"), 5, 0).result == -EOPNOTSUPP) return;
  CHECK(call(SYS_getxattr, text(path), text("user.a"), out(64), 64).written == 5);
  CHECK(call(SYS_fgetxattr, file, text("user.a"), out(1), 0).written == 0);
  CHECK(call(SYS_flistxattr, file, out(1), 0).written == 0);
  CHECK(call(SYS_listxattr, text(path), out(256), 256).written >= 7);

  struct XattrArgs {
    char* value;
    std::uint64_t size_and_flags;
  };
  const Probed set = attempt(rows::kSysSetxattrat, AT_FDCWD, text(path), 0, text("user.a"),
                             in_struct(XattrArgs{in("abc"), 3}), sizeof(XattrArgs));
  if (set.result < 0) return;  // Before Linux 6.13.
  CHECK(call(rows::kSysGetxattrat, AT_FDCWD, text(path), 0, text("user.a"),
             in_struct(XattrArgs{out(64), 64}), sizeof(XattrArgs))
            .written == 3);
  call(rows::kSysListxattrat, AT_FDCWD, text(path), 0, out(256), 256);
  call(rows::kSysRemovexattrat, AT_FDCWD, text(path), 0, text("user.a"));
}

TEST_CASE_FIXTURE(FileProbe, "a file handle that does not fit leaves its size") {
  constexpr int kUniqueMountId = 1;
  for (const unsigned capacity : {0, 128}) {
    for (const int flags : {0, kUniqueMountId}) {
      auto* handle = reinterpret_cast<file_handle*>(out(sizeof(file_handle) + capacity));
      handle->handle_bytes = capacity;
      attempt(SYS_name_to_handle_at, AT_FDCWD, text(path), handle, out(flags == 0 ? 4 : 8), flags);
    }
  }
}

TEST_CASE_FIXTURE(FileProbe, "fcntl is described by its request") {
  struct flock lock {};
  lock.l_type = F_WRLCK;
  call(SYS_fcntl, file, F_SETLK, in_struct(lock));
  call(SYS_fcntl, file, kGarbage | F_GETLK, in_struct(lock));
  call(SYS_fcntl, file, F_OFD_GETLK, in_struct(lock));
  call(SYS_fcntl, file, F_GETOWN_EX, out<f_owner_ex>());
  attempt(SYS_fcntl, file, F_GET_RW_HINT, out<long>());
  CHECK(call(SYS_fcntl, file, F_GETFL).written == 0);
}

TEST_CASE_FIXTURE(FileProbe, "file ioctls write what the kernel does, not what they claim") {
  CHECK(call(SYS_ioctl, file, kGarbage | FIONREAD, out<int>()).written == 4);
  call(SYS_ioctl, file, FIOQSIZE, out<long>());
  call(SYS_ioctl, file, FIONBIO, in_struct(0));
  attempt(SYS_ioctl, file, FIGETBSZ, out<int>());
  attempt(SYS_ioctl, file, FS_IOC_GETFLAGS, out<int>());
  attempt(SYS_ioctl, file, FS_IOC_GETVERSION, out<int>());
  attempt(SYS_ioctl, file, FS_IOC_FSGETXATTR, out<fsxattr>());
  attempt(SYS_ioctl, file, FS_IOC_GETFSLABEL, out(FSLABEL_MAX));

  // With an unknown flag it fails, and leaves that flag in the header.
  for (const unsigned flags : {FIEMAP_FLAG_SYNC, FIEMAP_FLAG_SYNC | 1 << 20}) {
    for (const unsigned capacity : {0, 4}) {
      auto* map = reinterpret_cast<fiemap*>(out(sizeof(fiemap) + capacity * sizeof(fiemap_extent)));
      map->fm_start = 0;
      map->fm_length = FIEMAP_MAX_OFFSET;
      map->fm_flags = flags;
      map->fm_extent_count = capacity;
      const Probed probed = attempt(SYS_ioctl, file, FS_IOC_FIEMAP, map);
      if (probed.result < 0) continue;
      CHECK(probed.written == sizeof(fiemap) + (capacity == 0 ? 0 : sizeof(fiemap_extent)));
    }
  }
}

TEST_CASE_FIXTURE(KernelProbe, "terminal ioctls use the kernel's termios") {
  const int master = open(SYS_open, text("/dev/ptmx"), O_RDWR | O_NOCTTY, 0);
  call(SYS_ioctl, master, TIOCSPTLCK, in_struct(0));
  const int terminal = open(SYS_ioctl, master, TIOCGPTPEER, O_RDWR | O_NOCTTY);

  const auto get_and_set = [&](unsigned long get, std::size_t size, auto... setters) {
    char* state = out(size);
    CHECK(call(SYS_ioctl, terminal, get, state).written == size);
    (call(SYS_ioctl, terminal, setters, in({state, size})), ...);
  };
  get_and_set(TCGETS, 36, TCSETS, TCSETSW, TCSETSF);
  get_and_set(TCGETS2, 44, TCSETS2, TCSETSW2, TCSETSF2);
  get_and_set(TCGETA, 18, TCSETA, TCSETAW, TCSETAF);
  get_and_set(TIOCGLCKTRMIOS, 36);
  get_and_set(TIOCGWINSZ, 8, TIOCSWINSZ);
  get_and_set(TIOCGETD, 4, TIOCSETD);
  get_and_set(TIOCGSOFTCAR, 4, TIOCSSOFTCAR);

  for (const unsigned long request : std::initializer_list<unsigned long>{
           TIOCGPTN, TIOCGPTLCK, TIOCGPKT, TIOCGEXCL, TIOCGDEV, TIOCGPGRP, TIOCOUTQ, FIONREAD}) {
    CHECK(call(SYS_ioctl, master, request, out<int>()).written == 4);
  }
  call(SYS_ioctl, terminal, TCFLSH, TCIOFLUSH);
}

}  // namespace
}  // namespace drec::test
