#include "drec/triage.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "base/error.h"
#include "base/scratch_file.h"
#include "base/text.h"
#include "workflows/campaign/ledger.h"
#include "workflows/campaign/result_folder.h"
#include "workflows/triage/tally.h"

namespace drec {
namespace triaging {
namespace {

namespace fs = std::filesystem;

Result<> check_options(const TriageOptions& options) {
  constexpr ErrorKind kInvalid = ErrorKind::kInvalidArgument;
  constexpr std::uint64_t kMostRunsAllowed = 10'000;
  if (options.command.empty()) return make_error(kInvalid, "name a command to run");
  if (options.runs && (*options.runs == 0 || *options.runs > kMostRunsAllowed)) {
    return make_error(kInvalid, "each input takes from 1 to {} runs", kMostRunsAllowed);
  }
  DREC_TRY(check_debug_folders(options.debug_folders));
  return check(options.campaign);
}

class Session {
 public:
  Session(const TriageOptions& options, const Target& target, const ResultFolder& folder)
      : options_(options),
        campaign_(options.campaign),
        target_(target),
        folder_(folder),
        herald_(campaign_),
        examiner_(options, target, herald_) {}

  Result<Triage> run(Listing listing) {
    root_ = listing.root;
    DREC_TRY(open_ledger());
    DREC_TRY(note(Plan{target_.command(), std::move(listing)}));
    const std::vector<const Input*> fresh = find_fresh_inputs();
    DREC_TRY(for_each(fresh, [&](const Input* input) { return examine(*input); }));
    if (!is_stopped()) warn_if_all_failed_alike();
    DREC_TRY(for_each(tally_.examples(/*of_every_group=*/campaign_.shard.count > 1),
                      [&](const Tally::Example& example) { return exhibit(example); }));
    Triage result = tally_.result(folder_.path());
    result.reused = reused_;
    result.interrupted = is_stopped();
    if (!result.interrupted) DREC_TRY(ledger_.finish());
    return result;
  }

 private:
  bool is_stopped() const { return campaign_.stop.stop_requested(); }

  Result<> open_ledger() {
    const fs::path file = ledger_in(folder_.path());
    const LedgerHead head{std::string{kLedgerKind}, target_.job(), campaign_.shard};
    if (std::error_code ignored; !fs::exists(file, ignored)) return ledger_.begin(file, head);
    LedgerReader earlier = DREC_TRY(LedgerReader::open(file));
    const std::string name = printable(folder_.path().native());
    if (earlier.head().kind != head.kind || earlier.head().shard != head.shard) {
      return make_error(ErrorKind::kInvalidArgument,
                        "{} holds the results of {}, shard {}/{}; choose another folder", name,
                        printable(earlier.head().kind), earlier.head().shard.number,
                        earlier.head().shard.count);
    }
    if (earlier.head().job != head.job) {
      const std::string old =
          DREC_TRY(folder_.keep(DREC_TRY(Descriptor::open(file, O_RDONLY)), "earlier", "ledger"));
      herald_.warn(
          fmt::format("the results in {} are of another build, command or options, so "
                      "drec starts afresh; their ledger is now {}",
                      name, old));
      return ledger_.begin(file, head);
    }
    DREC_TRY(earlier.read([&](const std::string& entry) -> Result<> {
      tally_.add(DREC_TRY(decode_entry(entry)));
      return {};
    }));
    tally_.check_files(folder_.path());
    return ledger_.resume(file, earlier);
  }

  Result<> note(Entry entry) {
    DREC_TRY(ledger_.append(encode_entry(entry)));
    const std::lock_guard lock{mutex_};
    tally_.add(std::move(entry));
    return {};
  }

  // Work that the stop has cut short may fail in any way.
  template <typename Item, typename Work>
  Result<> for_each(const std::vector<Item>& items, const Work& work) {
    std::atomic<std::size_t> next = 0;
    return run_jobs(campaign_, [&]() -> Result<bool> {
      const std::size_t index = next++;
      if (index >= items.size()) return false;
      const Result<> done = work(items[index]);
      if (!done && !is_stopped()) return done.error();
      return true;
    });
  }

  std::vector<const Input*> find_fresh_inputs() {
    std::vector<const Input*> fresh;
    std::set<ContentKey> seen;
    for (const Input& input : tally_.plan().listing.inputs) {
      if (!input.why_skipped.empty()) continue;
      if (tally_.behaviour_of(input.key)) {
        ++reused_;
      } else if (seen.insert(input.key).second) {
        fresh.push_back(&input);
      }
    }
    progress_.total = fresh.size();
    return fresh;
  }

  Result<Content> read_again(const Input& input) const {
    const fs::path path = path_of(input, root_);
    Result<Content> content = read_content(path);
    if (content && content->key() == input.key) return content;
    return failure("{} has changed while drec was at work; run drec again",
                   printable(path.native()));
  }

  Result<> examine(const Input& input) {
    const Result<Content> content = read_again(input);
    if (!content) {
      herald_.warn(content.error().message);
      return {};
    }
    Examination found = DREC_TRY(examiner_.examine(*content));
    if (found.behaviour == Behaviour::kHangs) DREC_TRY(check_that_it_ever_ends());
    if (is_stopped()) return {};
    count(found);
    return note(Finding{input.key, found.behaviour, std::move(found.diagnosis)});
  }

  void count(const Examination& found) {
    const std::lock_guard lock{mutex_};
    ++progress_.done;
    progress_.found += found.behaviour == Behaviour::kCrashes ? 1 : 0;
    is_in_doubt_ &= found.behaviour == Behaviour::kHangs;
    if (progress_.done == 1) first_ = {found.behaviour, {}, found.exit_status, found.last_words};
    are_all_alike_ &=
        found.behaviour == first_.behaviour && found.exit_status == first_.exit_status;
    herald_.tell(progress_);
  }

  // Or else a thousand inputs would take a thousand time limits to tell nothing.
  Result<> check_that_it_ever_ends() {
    constexpr std::uint64_t kHangsBeforeDoubt = 3;
    if (const std::lock_guard lock{mutex_};
        reused_ > 0 || progress_.done < kHangsBeforeDoubt || !std::exchange(is_in_doubt_, false)) {
      return {};
    }
    if (!DREC_TRY(target_.run({}, target_.timeout())).has_hung()) return {};
    return failure(
        "the command has run into its time limit on every input so far, and on an empty one; "
        "check that it takes its input as given, or allow it more time");
  }

  void warn_if_all_failed_alike() {
    if (!are_all_alike_ || reused_ > 0 || first_.behaviour != Behaviour::kDoesNotCrash ||
        first_.exit_status == 0) {
      return;
    }
    herald_.warn(fmt::format(
        "every input made the command exit with status {}{}; check its arguments, where @@ stands "
        "for the input's path",
        first_.exit_status,
        first_.last_words.empty() ? "" : ", saying " + quoted_text(first_.last_words)));
  }

  Result<> exhibit(const Tally::Example& example) {
    const ContentKey key = example.input->key;
    std::unique_lock lock{mutex_};
    const bool needs_log = tally_.log_of(key) == nullptr;
    const bool needs_minimum = options_.minimize && tally_.minimum_of(key) == nullptr;
    lock.unlock();
    if (!needs_log && !needs_minimum) return {};
    const Content content = DREC_TRY(read_again(*example.input));
    if (needs_log) DREC_TRY(keep_log(example, content));
    if (!needs_minimum) return {};

    const Bytes minimum = DREC_TRY(examiner_.minimize(content, *example.cause));
    if (is_stopped()) return {};
    const Descriptor file = DREC_TRY(create_scratch_file());
    DREC_TRY(file.write_at(0, minimum));
    return note(KeptMinimum{
        key, DREC_TRY(folder_.keep(file, stem_for(example), "min" + content.extension))});
  }

  Result<> keep_log(const Tally::Example& example, const Content& content) {
    Result<RecordedCrash> recorded = examiner_.record_verified(content, *example.cause);
    if (is_stopped()) return {};
    if (!recorded) {
      herald_.warn(fmt::format("no log for {}: {}", printable(example.crash->title),
                               recorded.error().message));
      return {};
    }
    return note(KeptLog{example.input->key,
                        DREC_TRY(folder_.keep(recorded->log, stem_for(example))),
                        std::move(recorded->crash), std::move(recorded->output)});
  }

  const TriageOptions& options_;
  const CampaignOptions& campaign_;
  const Target& target_;
  const ResultFolder& folder_;
  Herald herald_;
  Examiner examiner_;
  LedgerWriter ledger_;
  fs::path root_;
  std::uint64_t reused_ = 0;

  std::mutex mutex_;
  Tally tally_;
  CampaignProgress progress_;
  Examination first_;
  bool are_all_alike_ = true;
  bool is_in_doubt_ = true;  // Whether the command ever ends.
};

}  // namespace
}  // namespace triaging

Result<Triage> triage(const TriageOptions& options) {
  using namespace triaging;
  DREC_TRY(check_options(options));
  const Target target = DREC_TRY(Target::open(options));
  Listing listing = DREC_TRY(list_inputs(options.inputs, options.campaign));
  const ResultFolder folder = DREC_TRY(ResultFolder::open(options.campaign.folder, kLedgerKind));
  Result<Triage> result = Session{options, target, folder}.run(std::move(listing));
  if (!result) folder.remove_if_unused();
  return result;
}

}  // namespace drec
