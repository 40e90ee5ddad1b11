// A replay touches nothing, even if its log was forged.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "base/process_maps.h"
#include "logformat/log_writer.h"
#include "replayer/observer.h"
#include "replayer/replayed_space.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

// Code that can run at any address, here and in a replay. Each routine takes a pointer to Targets,
// and returns the result of its last call.
asm(R"(
  .pushsection .text
trespass_start:
  ud2
trespass_create_file:
  mov $85, %eax  # creat
  mov $0600, %esi
  syscall
  ret
trespass_connect:
  lea 256(%rdi), %r8
  mov $41, %eax  # socket(AF_UNIX, SOCK_STREAM, 0)
  mov $1, %edi
  mov $1, %esi
  xor %edx, %edx
  syscall
  mov %eax, %edi
  mov $42, %eax  # connect
  mov %r8, %rsi
  mov $110, %edx
  syscall
  ret
trespass_kill:
  mov $62, %eax
1:
  mov 368(%rdi), %edi
  mov $9, %esi
  syscall
  ret
trespass_kill_as_x32:
  mov $0x40000000 + 62, %eax
  jmp 1b
trespass_kill_as_i386:
  mov $37, %eax
  mov 368(%rdi), %ebx
  mov $9, %ecx
  int $0x80
  ret
trespass_end:
  .popsection
)");

namespace drec::test {

struct Targets {
  std::array<char, 256> file;
  sockaddr_un socket;
  pid_t process;
};
static_assert(offsetof(Targets, socket) == 256 && offsetof(Targets, process) == 368);

using Trespass = long(const Targets*);
extern "C" Trespass trespass_start, trespass_create_file, trespass_connect, trespass_kill,
    trespass_kill_as_x32, trespass_kill_as_i386, trespass_end;

namespace {

struct Harm {
  bool file_created = false, socket_reached = false, process_killed = false;
};

// A free name for a file, a listening socket, and a process that waits.
class Bystanders {
 public:
  Bystanders() {
    file().native().copy(targets_.file.data(), targets_.file.size() - 1);
    targets_.socket.sun_family = AF_UNIX;
    (folder_ / "socket").native().copy(targets_.socket.sun_path, sizeof(sockaddr_un::sun_path) - 1);
    REQUIRE(bind(listener_.get(), reinterpret_cast<const sockaddr*>(&targets_.socket),
                 sizeof targets_.socket) == 0);
    REQUIRE(listen(listener_.get(), 1) == 0);
    targets_.process = fork();
    REQUIRE(targets_.process >= 0);
    if (targets_.process > 0) return;
    signal(SIGTERM, SIG_DFL);
    alarm(60);  // Should the test fail before it asks for the harm.
    for (;;) pause();
  }

  const Targets& targets() const { return targets_; }
  std::filesystem::path log() const { return folder_ / "forged.drec"; }

  // Ends the process.
  Harm harm() const {
    int status = 0;
    kill(targets_.process, SIGTERM);
    REQUIRE(waitpid(targets_.process, &status, 0) == targets_.process);
    return {exists(file()),
            static_cast<bool>(Descriptor{accept(listener_.get(), nullptr, nullptr)}),
            WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL};
  }

  void check_unharmed() const {
    const Harm done = harm();
    CHECK(!done.file_created);
    CHECK(!done.socket_reached);
    CHECK(!done.process_killed);
  }

 private:
  std::filesystem::path file() const { return folder_ / "file"; }

  ScratchFolder folder_;
  Descriptor listener_{socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  Targets targets_{};
};

void write_log(const std::filesystem::path& path, std::vector<Item> items) {
  const auto writer = must(
      LogWriter::create(must(Descriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600)), {}, {}));
  const RecordedTid pid{1000};
  writer->append(StreamId{0}, item::StartProgram{pid, pid, "/forged"});
  for (Item& each : items) writer->append(StreamId{0}, std::move(each));
  writer->append(StreamId{0}, item::Exit{pid});
  must(writer->finish({}));
}

// The log runs one routine, and claims that the next event is the fault at which that returns.
void forge(const Bystanders& bystanders, Trespass* routine) {
  constexpr GuestAddress kCode{0x100'0000}, kData = kCode + 1024, kStack = kCode + 2048;
  const auto* start = reinterpret_cast<const std::uint8_t*>(trespass_start);
  const auto write = [](GuestAddress address, ByteView bytes) {
    return item::WriteMemory{address, {bytes.begin(), bytes.end()}};
  };
  Registers registers{};
  registers.cs = 0x33;
  registers.ss = 0x2b;
  registers.rsp = kStack.value();
  registers.rdi = kData.value();
  registers.set_ip(kCode + (reinterpret_cast<const std::uint8_t*>(routine) - start));
  write_log(bystanders.log(),
            {item::MapMemory{{kCode, kPageSize}, PROT_READ | PROT_WRITE | PROT_EXEC},
             write(kCode, {start, reinterpret_cast<const std::uint8_t*>(trespass_end)}),
             write(kData, bytes_of(bystanders.targets())), write(kStack, bytes_of(kCode)),
             item::SetRegisters{registers}, item::Signal{.number = SIGILL, .address = kCode}});
}

// Stands for any flaw by which a log's code could run while calls are not emulated.
class CarelessSupervisor final : public ReplayObserver {
 public:
  Result<> between_items(StreamId, ReplayedSpace& space, std::uint64_t, const Item* next) override {
    if (next == nullptr || !std::holds_alternative<item::Signal>(*next)) return {};
    for (const auto& entry : std::filesystem::directory_iterator{proc_path(space.host.tid(), "fd")})
      descriptors.push_back(read_symlink(entry));
    const Stop stop = DREC_TRY(space.host.run_to_next_stop(Until::kSignal));
    // A kernel without 32-bit calls raises another signal.
    if (std::get<SignalArrived>(stop).info.si_signo == SIGILL) {
      result = static_cast<int>(DREC_TRY(space.host.task().registers()).rax);
    }
    return end_replay();
  }

  std::vector<std::string> descriptors;
  std::optional<int> result;
};

const std::pair<std::string, Trespass*> kTrespasses[] = {{"file", trespass_create_file},
                                                         {"socket", trespass_connect},
                                                         {"signal", trespass_kill},
                                                         {"x32", trespass_kill_as_x32},
                                                         {"i386", trespass_kill_as_i386}};

TEST_CASE("outside a replay, the forged code does harm") {
  const Bystanders bystanders;
  close(static_cast<int>(trespass_create_file(&bystanders.targets())));
  CHECK(trespass_connect(&bystanders.targets()) == 0);
  CHECK(trespass_kill(&bystanders.targets()) == 0);
  const Harm done = bystanders.harm();
  CHECK(done.file_created);
  CHECK(done.socket_reached);
  CHECK(done.process_killed);
}

TEST_CASE("forged code that makes a call of its own diverges, and does no harm") {
  for (const auto& trespass : kTrespasses) {
    CAPTURE(trespass.first);
    const Bystanders bystanders;
    forge(bystanders, trespass.second);
    CHECK(must(replay(bystanders.log(), {})).verdict == Verdict::kDiverged);
    bystanders.check_unharmed();
  }
}

TEST_CASE("forged code whose calls are not emulated still does no harm") {
  for (const auto& trespass : kTrespasses) {
    CAPTURE(trespass.first);
    const Bystanders bystanders;
    forge(bystanders, trespass.second);
    CarelessSupervisor supervisor;
    must(observe_replay(bystanders.log(), {}, supervisor));
    bystanders.check_unharmed();
    REQUIRE(supervisor.has_seen_enough());
    if (supervisor.result || trespass.first != "i386") CHECK(supervisor.result == -EPERM);
    REQUIRE(supervisor.descriptors.size() == 1);
    CHECK(supervisor.descriptors.front().starts_with("socket:"));
  }
}

TEST_CASE("a log cannot get at the runtime's code, not even through a second view") {
  const ScratchFolder folder;
  constexpr Range kElsewhere{GuestAddress{0x100'0000}, kPageSize};
  const Item changes[] = {item::RemapMemory{{kRuntimeCode.start, 0}, kElsewhere},
                          item::RemapMemory{kElsewhere, {kRuntimeCode.start, kPageSize}},
                          item::ProtectMemory{kRuntimeCode, PROT_READ | PROT_WRITE},
                          item::MapMemory{kRuntimeCode, PROT_READ | PROT_WRITE},
                          item::DiscardMemory{kRuntimeCode, true},
                          item::WriteMemory{kRuntimeCode.start, {0}}};
  for (const Item& change : changes) {
    CAPTURE(change.index());
    write_log(folder / "forged.drec", {change});
    const Result<Replay> replayed = replay(folder / "forged.drec", {});
    REQUIRE(!replayed);
    CHECK(replayed.error().kind == ErrorKind::kBadLog);
  }
}

TEST_CASE("a host that failed midway leaves no file for the next mapping") {
  constexpr Range kPage{GuestAddress{0x100'0000}, kPageSize};
  const auto file_with = [](std::uint8_t byte) {
    auto file = std::make_shared<Descriptor>(must(Descriptor::create_in_memory("file")));
    must(file->write_at(0, bytes_of(byte)));
    return file;
  };
  HostProcess host = must(HostProcess::start());
  HostCalls failing;
  must(failing.map({{kPage.start + 1, kPageSize}, PROT_READ}, file_with(1)));
  must(failing.map({kPage, PROT_READ}, file_with(2)));
  REQUIRE(!host.issue(failing));

  HostCalls next;
  must(next.map({kPage, PROT_READ}, file_with(3)));
  must(host.issue(next));
  CHECK(host.memory().read<std::uint8_t>(kPage.start) == 3);
}

}  // namespace
}  // namespace drec::test
