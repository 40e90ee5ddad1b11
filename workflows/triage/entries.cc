#include "workflows/triage/entries.h"

#include <cereal/types/variant.hpp>

#include "workflows/campaign/encoding.h"

namespace drec {

template <typename Archive>
void serialize(Archive& archive, CrashSite& site) {
  archive(site.role, site.location, site.stack);
}

template <typename Archive>
void serialize(Archive& archive, Crash& crash) {
  archive(crash.kind, crash.title, crash.fault, crash.origin, crash.deallocation, crash.allocation);
}

namespace triaging {

template <typename Archive>
void serialize(Archive& archive, ContentKey& key) {
  archive(key.size, key.low, key.high);
}

template <typename Archive>
void serialize(Archive& archive, Input& input) {
  archive(input.name, input.key, input.why_skipped);
}

template <typename Archive>
void serialize(Archive& archive, Plan& plan) {
  Listing& listing = plan.listing;
  archive(plan.command, listing.root, listing.absolute_root, listing.inputs, listing.whole_set);
}

template <typename Archive>
void serialize(Archive& archive, Finding& finding) {
  auto& [crash, cause] = finding.diagnosis;
  archive(finding.input, finding.behaviour, crash, cause.ties, cause.offers, cause.seeks);
}

template <typename Archive>
void serialize(Archive& archive, KeptLog& log) {
  archive(log.input, log.file, log.crash, log.output);
}

template <typename Archive>
void serialize(Archive& archive, KeptMinimum& minimum) {
  archive(minimum.input, minimum.file);
}

std::string encode_entry(const Entry& entry) { return encode(entry); }

Result<Entry> decode_entry(const std::string& bytes) { return decode<Entry>(bytes); }

}  // namespace triaging
}  // namespace drec
