#include "workflows/triage/inputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/text.h"
#include "logformat/chunk.h"
#include "workflows/campaign/jobs.h"
#include "workflows/campaign/result_folder.h"

namespace drec::triaging {
namespace {

namespace fs = std::filesystem;
using logformat::checksum;

constexpr std::uint64_t kLargestInput = std::uint64_t{64} << 20;
constexpr std::size_t kMostInputs = 2'000'000;

bool is_afl_instance(const fs::path& folder) {
  std::error_code ignored;
  return fs::is_directory(folder / "crashes", ignored) &&
         (fs::exists(folder / "fuzzer_stats", ignored) || fs::exists(folder / "queue", ignored));
}

// A session that is resumed renames its old ones to crashes.DATE and hangs.DATE.
bool holds_afl_findings(const std::string& name) {
  return name.starts_with("crashes") || name.starts_with("hangs");
}

bool is_afl_note(const fs::path& file, const Content& content) {
  return file.filename() == "README.txt" &&
         text_in(content.bytes).starts_with("Command line used to find this crash");
}

class Lister {
 public:
  Lister(const fs::path& root, std::stop_token stop) : root_(root), stop_(std::move(stop)) {}

  Result<std::vector<Input>> run(bool is_folder) {
    if (is_folder) {
      folders_.emplace_back();
    } else {
      add_file({});
    }
    while (!folders_.empty()) {
      const fs::path folder = std::move(folders_.back());
      folders_.pop_back();
      DREC_TRY(read_folder(folder));
    }
    std::ranges::sort(inputs_, {}, &Input::name);
    return std::move(inputs_);
  }

 private:
  Result<> read_folder(const fs::path& folder) {
    const bool is_afl = is_afl_instance(root_ / folder);
    std::error_code error, ignored;
    for (fs::directory_iterator next{root_ / folder, error}; !error && next != end(next);
         next.increment(error)) {
      const fs::path name = next->path().filename();
      if (is_afl && !holds_afl_findings(name)) continue;
      if (!fs::is_directory(next->symlink_status(ignored))) {
        add_file(folder / name);
      } else if (!fs::exists(ledger_in(*next), ignored)) {
        folders_.push_back(folder / name);
      }
      if (stop_.stop_requested()) return failure("interrupted while reading the inputs");
      if (inputs_.size() > kMostInputs) {
        return make_error(ErrorKind::kInvalidArgument, "{} holds more than {} files; split it up",
                          printable(root_.native()), kMostInputs);
      }
    }
    if (error) inputs_.push_back({folder, {}, "cannot list it: " + error.message()});
    return {};
  }

  void add_file(const fs::path& name) {
    Input input{name};
    const Result<Content> content = read_content(path_of(input, root_));
    if (content && is_afl_note(name, *content)) return;
    if (content) {
      input.key = content->key();
    } else {
      input.why_skipped = content.error().message;
    }
    inputs_.push_back(std::move(input));
  }

  const fs::path& root_;
  std::stop_token stop_;
  std::vector<fs::path> folders_;
  std::vector<Input> inputs_;
};

Result<> check_has_work(const fs::path& root, const std::vector<Input>& inputs) {
  const std::string name = printable(root.native());
  if (std::ranges::any_of(inputs, [](const Input& input) { return input.why_skipped.empty(); })) {
    return {};
  }
  if (!inputs.empty()) {
    return failure("no input in {} can be used; the first is {}: {}", name,
                   printable(path_of(inputs.front(), root).native()), inputs.front().why_skipped);
  }
  if (is_afl_instance(root) || is_afl_instance(root / "default")) {
    return failure("AFL++ has saved no crash or hang in {}, so there is nothing to triage", name);
  }
  return failure("{} holds no inputs; name the folder in which the fuzzer saves its crashes", name);
}

}  // namespace

fs::path Listing::usable_root() const {
  std::error_code ignored;
  return fs::equivalent(root, absolute_root, ignored) ? root : absolute_root;
}

fs::path path_of(const Input& input, const fs::path& root) {
  return input.name.empty() ? root : root / input.name;
}

std::string extension_of(const fs::path& file) {
  constexpr std::size_t kLongest = 8;
  std::string extension = file.extension();
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  const bool names_format = extension.size() > 1 && extension.size() <= kLongest &&
                            std::all_of(extension.begin() + 1, extension.end(), is_plain);
  return names_format ? extension : "";
}

ContentKey Content::key() const {
  const logformat::Hash128 hash = logformat::wide_checksum(bytes, checksum(bytes_in(extension)));
  return {bytes.size(), hash.low, hash.high};
}

Result<Content> read_content(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return system_failure("read it");
  if (!S_ISREG(status.st_mode)) return failure("it is not a regular file");
  if (static_cast<std::uint64_t>(status.st_size) > kLargestInput) {
    return failure("it is larger than {} MiB; run it with drec record", kLargestInput >> 20);
  }
  const Descriptor opened{open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
  if (!opened) return system_failure("read it");
  Content content{Bytes(status.st_size), extension_of(file)};
  content.bytes.resize(DREC_TRY(opened.read_at(0, content.bytes)));
  return content;
}

Result<Listing> list_inputs(const fs::path& root, const CampaignOptions& campaign) {
  std::error_code error, ignored;
  const fs::file_status status = fs::status(root, error);
  if (error) return system_failure("read the inputs in " + printable(root.native()), error.value());
  if (fs::equivalent(root, campaign.folder, ignored) || fs::exists(ledger_in(root), ignored)) {
    return make_error(ErrorKind::kInvalidArgument,
                      "{} cannot hold both inputs and results; use two folders",
                      printable(root.native()));
  }
  Listing listing{root, fs::absolute(root, ignored)};
  listing.inputs = DREC_TRY(Lister{root, campaign.stop}.run(fs::is_directory(status)));
  DREC_TRY(check_has_work(root, listing.inputs));
  for (const Input& input : listing.inputs) {
    listing.whole_set += checksum(bytes_in(input.name), input.key.low);
  }
  // By content, so that a shard has all copies of an input, and keeps it when others are added.
  std::erase_if(listing.inputs, [&](const Input& input) {
    return !is_own(campaign.shard,
                   input.why_skipped.empty() ? input.key.low : checksum(bytes_in(input.name)));
  });
  return listing;
}

}  // namespace drec::triaging
