#include "cli/json/json_path.h"

#include <fmt/core.h>

#include "cli/printing/text.h"

namespace drec::cli {

namespace fs = std::filesystem;

Json json_of_path(const fs::path& file, const fs::path& results) {
  constexpr std::size_t kMostBytesSpelled = 50;  // Each may take four in the link's name.
  const std::string& name = file.native();
  if (results.empty() || harmless(name) == name || Json::parse(to_line(name)) == name) return name;
  const std::string spelled = harmless(file.filename().native().substr(0, kMostBytesSpelled));
  const fs::path link =
      results / "links" / fmt::format("{:016x}", std::hash<std::string>{}(name)) / spelled;
  std::error_code error;
  fs::create_directories(link.parent_path(), error);
  fs::remove(link, error);
  fs::create_symlink(fs::absolute(file, error), link, error);
  return error ? name : link.native();
}

Json json_of_paths(const std::vector<fs::path>& files, const fs::path& results) {
  Json list = Json::array();
  for (const fs::path& file : files) list.push_back(json_of_path(file, results));
  return list;
}

}  // namespace drec::cli
