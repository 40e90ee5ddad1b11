// A campaign's finished work: a file that only grows, by one entry for each piece. A result is
// computed from entries alone, so those of several shards give what one machine would have.
#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <string>

#include "base/descriptor.h"
#include "drec/campaign.h"

namespace drec {

struct LedgerHead {
  std::string kind;  // "hunt", "explore", "triage" or "compare".
  std::string job;   // Encodes all that must be the same in every shard.
  Shard shard;
};

// Reads up to the last whole entry.
class LedgerReader {
 public:
  static Result<LedgerReader> open(const std::filesystem::path& file);

  const LedgerHead& head() const { return head_; }

  // Gives each entry in turn. Returns whether the campaign then came to its end.
  Result<bool> read(const std::function<Result<>(const std::string& entry)>& visit);

 private:
  friend class LedgerWriter;

  Result<std::optional<std::string>> next_frame();

  Descriptor file_;
  std::uint64_t size_ = 0;
  std::uint64_t offset_ = 0;
  LedgerHead head_;
};

// For any thread.
class LedgerWriter {
 public:
  // It replaces a ledger only if that is of the same kind and shard.
  Result<> begin(const std::filesystem::path& file, const LedgerHead& head);
  // Goes on behind the entries that the reader has given.
  Result<> resume(const std::filesystem::path& file, const LedgerReader& earlier);

  Result<> append(const std::string& entry);  // It is not empty.
  Result<> finish() { return append({}); }

 private:
  std::mutex mutex_;
  Descriptor file_;
  std::uint64_t size_ = 0;
};

}  // namespace drec
