// The files to be triaged.
#pragma once

#include <filesystem>
#include <stop_token>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "drec/campaign.h"
#include "drec/result.h"

namespace drec::triaging {

// All that decides what an input does: its bytes and its extension. Smaller inputs come first.
struct ContentKey {
  std::uint64_t size = 0;
  std::uint64_t low = 0, high = 0;

  auto operator<=>(const ContentKey&) const = default;
};

struct Input {
  std::string name;  // Within the root. Empty if that is the file itself.
  ContentKey key{};
  std::string why_skipped{};
};

struct Listing {
  // As the user gave it, if that still leads there.
  std::filesystem::path usable_root() const;

  std::string root;
  std::string absolute_root;
  std::vector<Input> inputs{};  // The shard's own, by name.
  std::uint64_t whole_set = 0;  // A hash of those of all shards.
};

std::filesystem::path path_of(const Input& input, const std::filesystem::path& root);

// With its dot. Empty unless it looks like that of a format.
std::string extension_of(const std::filesystem::path& file);

struct Content {
  ContentKey key() const;

  Bytes bytes;
  std::string extension;
};

Result<Content> read_content(const std::filesystem::path& file);

// An error if there is nothing to run in any shard.
Result<Listing> list_inputs(const std::filesystem::path& root, const CampaignOptions& campaign);

}  // namespace drec::triaging
