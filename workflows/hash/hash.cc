#include "drec/hash.h"

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/ids.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "workflows/diff/compare_logs.h"
#include "workflows/hash/tree_hash.h"
#include "workflows/runs/run_streams.h"

namespace drec {
namespace {

namespace fs = std::filesystem;

class Auditor {
 public:
  explicit Auditor(const HashOptions& options) : options_(options) {}

  Result<> run_once(RunStreams& streams) {
    Descriptor log = DREC_TRY(create_scratch_file());
    RecordOptions how = options_.record;
    how.log = path_to(log);
    const Recording recording = DREC_TRY(streams.record(how));
    if (recording.ending.kind == Ending::Kind::kAborted)
      return failure("{}", recording.ending.reason);
    for (const std::string& noise : recording.unsteady) {
      if (std::ranges::count(audit_.unsteady, noise) == 0) audit_.unsteady.push_back(noise);
    }

    const std::uint64_t hash = DREC_TRY(hash_tree(how.log, how.may_handle_sigsegv, coverage_));
    const auto [known, is_new] = groups_by_hash_.try_emplace(hash, audit_.groups.size());
    if (is_new) DREC_TRY(add_group(hash, recording, std::move(log)));
    ++audit_.groups[known->second].count;
    return {};
  }

  HashResult conclude() {
    for (const SlotKind kind : kSlotKinds) {
      if (coverage_.slots[raw(kind)]) audit_.covers.emplace_back(name_of(kind));
    }
    audit_.plain_programs.assign(coverage_.plain_programs.begin(), coverage_.plain_programs.end());
    if (!audit_.plain_programs.empty())
      audit_.covers.insert(audit_.covers.end(), {"events", "output"});
    if (samples_.size() > 1) compare_samples();
    return std::move(audit_);
  }

 private:
  Result<> add_group(std::uint64_t hash, const Recording& recording, Descriptor log) {
    HashGroup group{fmt::format("{:016x}", hash), 0, recording.ending, {}};
    if (!options_.folder.empty()) {
      group.log = options_.folder / (group.hash + ".drec");
      std::error_code error;
      fs::copy_file(recording.log, group.log, fs::copy_options::overwrite_existing, error);
      if (!error) fs::permissions(group.log, fs::perms::owner_read | fs::perms::owner_write, error);
      if (error)
        return system_failure("keep the log " + printable(group.log.native()), error.value());
    }
    if (samples_.size() < 2) samples_.push_back(std::move(log));
    audit_.groups.push_back(std::move(group));
    return {};
  }

  void compare_samples() {
    const Result<Diff> compared =
        compare_logs({path_to(samples_[0]), path_to(samples_[1])},
                     {options_.record.may_handle_sigsegv, Strictness::kAsHashed});
    if (compared) audit_.first_difference = compared->first_difference;
    if (audit_.first_difference) return;
    audit_.why_not_located = compared ? "no thread of one run does anything that its twin does not"
                                      : compared.error().message;
  }

  const HashOptions& options_;
  HashResult audit_;
  Coverage coverage_;
  std::map<std::uint64_t, std::size_t> groups_by_hash_;
  std::vector<Descriptor> samples_;  // The logs of the first two groups.
};

}  // namespace

Result<HashResult> hash(const HashOptions& options) {
  if (options.runs == 0)
    return Error{ErrorKind::kInvalidArgument, "there must be at least one run"};
  if (!options.folder.empty()) {
    std::error_code error;
    fs::create_directories(options.folder, error);
    if (error)
      return system_failure("create the folder " + printable(options.folder.native()),
                            error.value());
  }
  RunStreams streams = DREC_TRY(
      RunStreams::open(options.record.descriptors.input, options.runs > 1, options.on_output));
  Auditor auditor{options};
  for (std::uint64_t done = 0; done < options.runs;) {
    DREC_TRY(auditor.run_once(streams));
    ++done;
    if (options.on_progress) options.on_progress(done, options.runs);
  }
  return auditor.conclude();
}

}  // namespace drec
