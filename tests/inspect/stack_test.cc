#include "replayer/inspect/stack.h"

#include <fcntl.h>
#include <rapidcheck.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "base/process_maps.h"
#include "tests/support/must.h"
#include "tests/support/scratch_folder.h"

namespace drec::test {
namespace {

using Stack = std::vector<StackFrame>;

Descriptor copy_to_memory(const std::string& bytes) {
  Descriptor file = must(Descriptor::create_in_memory("module"));
  must(file.write_at(0, {reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size()}));
  return file;
}

// A guest under ptrace at its SIGILL or SIGABRT, with its files copied as a replay holds them.
class StoppedGuest : public MemoryReader {
 public:
  StoppedGuest(const std::string& name, const char* how)
      : program(std::filesystem::canonical(GUEST_FOLDER "/" + name)), pid_(fork()) {
    REQUIRE(pid_ >= 0);
    if (pid_ == 0) {
      ptrace(PTRACE_TRACEME, 0, nullptr, nullptr);
      execl(program.c_str(), name.c_str(), how, nullptr);
      _exit(127);
    }
    for (long signal = wait(); signal != SIGILL && signal != SIGABRT; signal = wait()) {
      ptrace(PTRACE_SETOPTIONS, pid_, nullptr, long{PTRACE_O_EXITKILL});
      ptrace(PTRACE_CONT, pid_, nullptr, signal == SIGTRAP ? 0 : signal);
    }
    REQUIRE(ptrace(PTRACE_GETREGS, pid_, nullptr, &registers) == 0);
    memory_ = must(Descriptor::open(proc_path(LiveTid{pid_}, "mem"), O_RDONLY));
    for (const MapsEntry& mapping : must(read_maps(LiveTid{pid_}))) {
      if (mapping.inode == 0) continue;
      Descriptor& copy = copies[mapping.name];
      if (!copy) copy = copy_to_memory(read_file(mapping.name));
      files.push_back({mapping.range, mapping.offset, &copy, mapping.name});
    }
  }
  StoppedGuest(const StoppedGuest&) = delete;
  ~StoppedGuest() override {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  std::size_t read_some(GuestAddress address, MutableByteView out) const override {
    return std::max<ssize_t>(pread(memory_.get(), out.data(), out.size(), address.value()), 0);
  }

  Stack stack() const { return unwind_stack(registers, *this, files); }

  std::string program;
  Registers registers{};
  std::map<std::string, Descriptor> copies;
  std::vector<LoadedFile> files;

 private:
  int wait() const {
    int status = 0;
    REQUIRE(waitpid(pid_, &status, 0) == pid_);
    REQUIRE(WIFSTOPPED(status));
    return WSTOPSIG(status);
  }

  pid_t pid_;
  Descriptor memory_;
};

// "inner outer main ", with "?" for a function without a name.
std::string functions_of(const Stack& stack) {
  std::string names;
  for (const StackFrame& frame : stack) names += frame.function.value_or("?") + " ";
  return names;
}

int line_of(const std::string& text) {
  const std::string source = read_file(GUEST_SOURCE);
  REQUIRE(source.find(text) != std::string::npos);
  return 1 + static_cast<int>(std::count(source.data(), &source[source.find(text)], '\n'));
}

// Checks the guest's own frames in each way of building it. `expected` holds the parts of the
// stack in order; the C library's frames may come between them, and "..." stands for the callers of
// inner().
void check_in_every_build(const char* how, const std::vector<std::string>& expected) {
  for (const std::string build : {"debug", "unoptimized", "symbols", "no_pie", "static",
                                  "no_tables", "musl", "musl_static"}) {
    const bool has_debug_info = build != "symbols" && build != "no_tables";
    const std::string callers = has_debug_info ? "inlined outer main " : "outer main ";
    const Stack stack = StoppedGuest{"call_chain_" + build, how}.stack();
    const std::string functions = functions_of(stack);
    CAPTURE(build);
    CAPTURE(functions);
    std::size_t position = 0;
    for (std::string part : expected) {
      if (part.ends_with("...")) part.replace(part.size() - 3, 3, callers);
      position = functions.find(part, position);
      CHECK(position != std::string::npos);
    }
    CHECK(stack.size() < 20);
  }
}

TEST_CASE("a stack leads from a trap up to main") { check_in_every_build("trap", {"inner ..."}); }

TEST_CASE("a stack leads through the C library") {
  check_in_every_build("abort", {"raise abort inner ..."});
  check_in_every_build("callback", {"raise compare ", "inner ..."});
}

TEST_CASE("a stack crosses a signal frame, also to another stack") {
  check_in_every_build("signal", {"trap handler ", "raise inner ..."});
}

TEST_CASE("a stack leads out of code that belongs to no file") {
  check_in_every_build("generated-leaf", {"? inner ..."});
  check_in_every_build("generated-frame", {"? inner ..."});
  check_in_every_build("null", {"trap handler ", "? inner ..."});
  const StackFrame innermost = StoppedGuest{"call_chain_debug", "generated-leaf"}.stack().front();
  CHECK_FALSE(innermost.module);
  CHECK_FALSE(innermost.offset);
}

TEST_CASE("frames name the line of the stop and of each call, inlined or not") {
  const StoppedGuest guest{"call_chain_no_pie", "trap"};
  const Stack stack = guest.stack();
  const std::vector<std::string> lines{"volatile(\"ud2\")", "The call of inner",
                                       "The call of inlined", "The call of outer"};
  REQUIRE(stack.size() > lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    CAPTURE(i);
    CHECK(stack[i].file == GUEST_SOURCE);
    CHECK(stack[i].line == line_of(lines[i]));
    CHECK(stack[i].module == guest.program);
  }
  CHECK(stack[0].offset == guest.registers.rip);
}

TEST_CASE("a stripped program gives the same offsets, without names") {
  const Stack named = StoppedGuest{"call_chain_symbols", "trap"}.stack();
  const Stack stripped = StoppedGuest{"call_chain_stripped", "trap"}.stack();
  CHECK(functions_of(stripped).starts_with("? ? ? "));
  CHECK(std::ranges::equal(named, stripped, {}, &StackFrame::offset, &StackFrame::offset));
  CHECK_FALSE(stripped[0].line);
}

TEST_CASE("C++ names are demangled") {
  const std::string functions = functions_of(StoppedGuest{"methods", ""}.stack());
  CAPTURE(functions);
  CHECK(
      functions.starts_with("shapes::Circle::check() const shapes::Circle::draw(int) const main"));
}

TEST_CASE("a deep stack is cut off") {
  const Stack stack = StoppedGuest{"call_chain_debug", "recursion"}.stack();
  CHECK(stack.size() == kMaxStackFrames);
  CHECK(stack.back().function == "recurse");
}

TEST_CASE("a file that is loaded twice is named in both places") {
  StoppedGuest guest{"call_chain_debug", "trap"};
  const Stack original = guest.stack();
  constexpr std::uint64_t kDistance = std::uint64_t{1} << 32;
  std::vector<LoadedFile> second;
  for (LoadedFile file : guest.files) {
    file.range.start = file.range.start - kDistance;
    if (file.path == guest.program) second.push_back(file);
  }
  guest.files.insert(guest.files.begin(), second.begin(), second.end());
  guest.registers.rip -= kDistance;
  CHECK(functions_of(guest.stack()) == functions_of(original));
}

TEST_CASE("code in a file that is not ELF is named by its offset") {
  StoppedGuest guest{"call_chain_debug", "generated-leaf"};
  const Descriptor cache = copy_to_memory("compiled code");
  guest.files.push_back({{guest.registers.ip(), kPageSize}, 0x3000, &cache, "/code.cache"});
  std::ranges::sort(guest.files, {}, [](const LoadedFile& file) { return file.range.start; });
  const Stack stack = guest.stack();
  CHECK(stack[0].module == "/code.cache");
  CHECK(stack[0].offset == 0x3000);
  CHECK(functions_of(stack).starts_with("? inner "));
}

TEST_CASE("registers that lead nowhere give one frame") {
  const StoppedGuest guest{"call_chain_debug", "trap"};
  CHECK(functions_of(unwind_stack(Registers{}, guest, guest.files)) == "? ");
}

TEST_CASE("a damaged program still gives its innermost frame") {
  StoppedGuest guest{"call_chain_debug", "trap"};
  std::erase_if(guest.files, [&](const LoadedFile& file) { return file.path != guest.program; });
  const std::string intact = read_file(guest.program);
  CHECK(rc::check([&] {
    std::string bytes = intact;
    const auto anywhere = rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>());
    for (const std::uint32_t bits : *rc::gen::container<std::vector<std::uint32_t>>(anywhere)) {
      bytes[(bits >> 8) % bytes.size()] = static_cast<char>(bits);
    }
    guest.copies[guest.program] = copy_to_memory(bytes);
    RC_ASSERT(guest.stack().at(0).module.value_or("") == guest.program);
  }));
}

}  // namespace
}  // namespace drec::test
