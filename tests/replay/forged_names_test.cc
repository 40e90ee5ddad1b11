// The paths in a log are only names: nothing is written there, and gdb is not led there.
#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "drec/debug.h"
#include "replayer/gdb/packets.h"
#include "tests/replay/altered_log.h"
#include "tests/support/must.h"

namespace drec::test {
namespace {

std::filesystem::path with_program_at(const Recorded& recorded, const std::string& path) {
  std::string original;
  return altered(recorded, [&](Item& each) {
    if (auto* start = std::get_if<item::StartProgram>(&each)) {
      original = std::exchange(start->path, path);
    }
    auto* opened = std::get_if<item::OpenFile>(&each);
    if (opened == nullptr || opened->path != original) return false;
    opened->path = path;
    return true;
  });
}

// Its start, if it is long.
std::string name_given_to_gdb(const std::filesystem::path& log) {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  const Descriptor server{ends[0]}, client{ends[1]};
  const std::jthread serving{[&] {
    CHECK(serve_gdb(log, server.get(), server.get()));
    shutdown(server.get(), SHUT_RDWR);
  }};
  const std::string request = gdb::frame("qXfer:exec-file:read::0,400");
  CHECK(write(client.get(), request.data(), request.size()) == std::ssize(request));
  std::string reply;
  for (char byte = 0; read(client.get(), &byte, 1) == 1 && byte != '#';) reply += byte;
  shutdown(client.get(), SHUT_WR);
  return reply.substr(reply.find('$') + 2);
}

TEST_CASE("whatever a log calls its program, that is served from the log and unpacked nowhere") {
  const Recorded recorded = record_guest("death_segv");
  const ScratchFolder folder;
  const std::string root = canonical(folder.path());
  std::filesystem::copy_file(GUEST_PROGRAMS "/death_segv", root + "/same");
  std::filesystem::create_directory(root + "/empty");
  std::filesystem::create_symlink("empty/new", root + "/link");
  write_file(root + "/other", "other");
  CHECK(name_given_to_gdb(with_program_at(recorded, root + "/same")) == root + "/same");

  for (const std::string& path :
       {root + "/empty/new", root + "/other", root + "/link", root + "/empty/../same",
        "/proc/self/root" + root + "/same", root + "/same" + '\0' + "x",
        std::filesystem::relative(root).native() + "/empty/new",
        root + "/empty/" + std::string(100'000, 'x'), std::string{}}) {
    const std::string shown = path.substr(0, 200);
    CAPTURE(shown);
    const std::filesystem::path log = with_program_at(recorded, path);
    CHECK(name_given_to_gdb(log).starts_with("target:"));
    CHECK(replay_log(log).result.verdict == Verdict::kFaithful);
    CHECK(std::filesystem::is_empty(root + "/empty"));
    CHECK(read_file(root + "/other") == "other");
  }
}

}  // namespace
}  // namespace drec::test
