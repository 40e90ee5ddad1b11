#include "tests/code/fixtures.h"

#include <fcntl.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "tests/support/must.h"

namespace drec::test {
namespace {

std::map<std::string, std::uint64_t> read_labels() {
  std::map<std::string, std::uint64_t> offsets;
  std::ifstream listing{fixture_path("labels")};
  std::uint64_t address = 0;
  char type = 0;
  for (std::string name; listing >> std::hex >> address >> type >> name;) {
    offsets[name] = address - FIXTURE_BASE;
  }
  return offsets;
}

}  // namespace

std::string fixture_path(std::string_view name) {
  return FIXTURE_FOLDER "/code_fixture_" + std::string{name};
}

Descriptor file_holding(ByteView bytes) {
  Descriptor file = must(Descriptor::create_in_memory("code"));
  must(file.write_at(0, bytes));
  return file;
}

Analysed::Analysed(const std::string& path) : Analysed(must(Descriptor::open(path, O_RDONLY))) {}

Analysed::Analysed(Descriptor descriptor)
    : file(std::move(descriptor)), code(CodeFile::open(file).value()) {}

std::uint64_t label(const std::string& name) { return read_labels().at(name); }

Offsets labels(std::string_view prefix) {
  Offsets offsets;
  for (const auto& [name, offset] : read_labels()) {
    if (name.starts_with(prefix)) offsets.push_back(offset);
  }
  REQUIRE(!offsets.empty());
  std::sort(offsets.begin(), offsets.end());
  return offsets;
}

}  // namespace drec::test
