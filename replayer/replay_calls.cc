#include "replayer/replay_calls.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "logformat/describe_event.h"
#include "replayer/execution_hashes.h"
#include "tracer/control/page_cache.h"
#include "tracer/control/x86_64/event_hashes.h"

namespace drec {
namespace {

Channel channel_of(PieceKind kind) {
  return kind == PieceKind::kStdout ? Channel::kStdout : Channel::kStderr;
}

// Compares one call of the guest's with its record.
class CallCheck {
 public:
  CallCheck(ReplayedSpace& space, const DecodedCall& recorded, const Arrival& arrival,
            std::uint64_t event)
      : space_(space), host_(space.host), recorded_(recorded), arrival_(arrival), event_(event) {}

  // The first inputs are not hashed again if the call was `entered` earlier.
  Result<Comparison> compare(const std::optional<EnteredCall>& entered) {
    const auto* at = std::get_if<AtCall>(&arrival_);
    if (at == nullptr) return differs("event");
    const Call call = entered ? entered->call : requested_call(at->site);
    if (call.number != recorded_.head.call.number) return differs("event");
    if (!recorded_.head.describes(call)) return differs("arguments");

    if (at->matched) {
      hash_ = *at->matched;
    } else if (entered) {
      hash_ = entered->hash;
      DREC_TRY(hash_inputs_from(entered->inputs));
    } else {
      if (Comparison mismatch = compare_slots()) return mismatch;
      hash_ = {HashedEvent::kCall, CallRegisters::of(at->site.registers)};
      DREC_TRY(hash_inputs_from(0));
    }
    if (hash_.check() == recorded_.outcome.check) return Comparison{};
    const auto with = [](std::uint16_t check) {
      return fmt::format(", with registers and data that hash to {:04x}", check);
    };
    return differs("data", with(recorded_.outcome.check), with(hash_.check()));
  }

  // `calls` is how many have extended the chain since it was last compared.
  Comparison compare_chains(std::uint64_t recorded, std::uint64_t replayed,
                            std::uint32_t calls) const {
    if (recorded == replayed) return {};
    const auto with = [&](std::uint64_t chain) {
      if (calls == 1) return fmt::format(", with a state that hashes to {:016x}", chain);
      return fmt::format(", the last of {} calls that hash to {:016x}", calls, chain);
    };
    return differs("data", with(recorded), with(replayed));
  }

  // Once compare() has found no difference.
  const EventHash& hash() const { return hash_; }
  const CallSite& site() const { return std::get<AtCall>(arrival_).site; }

 private:
  // They are inputs too, but a difference in one has a name of its own.
  Comparison compare_slots() const {
    for (const Piece& input : recorded_.inputs) {
      if (!is_slot(input.kind)) break;
      Comparison mismatch = check_execution_hash(space_, execution_hash_in(input), event_,
                                                 [&] { return describe(recorded_); });
      if (mismatch) return mismatch;
    }
    return {};
  }

  Result<> hash_inputs_from(std::size_t first) {
    const PageCache memory{host_.memory()};
    for (const Piece& input : std::span{recorded_.inputs}.subspan(first)) {
      const EventHash before = hash_;
      if (hash_memory(memory, input.range, hash_) == input.range.size) continue;
      DREC_TRY(host_.grow_stack_to(input.range.start));
      hash_ = before;
      hash_memory(memory, input.range, hash_);
    }
    return {};
  }

  Comparison differs(const char* kind, const std::string& recorded_detail = "",
                     const std::string& replayed_detail = "") const {
    return Mismatch{event_, kind, describe(recorded_) + recorded_detail,
                    describe(arrival_, host_.memory()) + replayed_detail};
  }

  ReplayedSpace& space_;
  HostProcess& host_;
  const DecodedCall& recorded_;
  const Arrival& arrival_;
  std::uint64_t event_;
  EventHash hash_;
};

Error malformed_record() {
  return make_error(ErrorKind::kBadLog, "the record of a system call is malformed");
}

}  // namespace

CallsReplay::CallsReplay(ReplayedSpace& space, const item::Calls& calls, std::uint64_t first_event,
                         const CallsSetting& setting, std::optional<Progress> so_far)
    : space_(space),
      shared_(space.host.runtime().shared()),
      calls_(calls),
      first_event_(first_event),
      setting_(setting),
      progress_(so_far.value_or(Progress{.chain = space.state.chain})) {}

Result<Comparison> CallsReplay::finish_entered_call() {
  const auto entered = std::exchange(space_.state.tasks.entered_call(), std::nullopt);
  if (!entered) return Comparison{};
  const CallSite site{DREC_TRY(space_.host.task().registers()), entered->legacy};
  return replay_next(AtCall{site}, entered);
}

// The last call is kept back. Its consequences must be applied before the guest runs on, and the
// log may end with it.
void CallsReplay::lend(std::uint64_t until) {
  shared_.progress.commit(progress_);
  until = std::min<std::uint64_t>(until, calls_.count - 1);
  if (until <= progress_.events || !setting_.fast_path || setting_.watcher != nullptr ||
      calls_.records.size() > shared_.records.size()) {
    return;
  }
  if (!std::exchange(has_copied_records_, true)) {
    std::copy(calls_.records.begin(), calls_.records.end(), shared_.records.begin());
    shared_.records_end = static_cast<std::uint32_t>(calls_.records.size());
    shared_.passes_on_payloads = static_cast<bool>(setting_.on_payload);
  }
  lent_ = until;
  shared_.event_limit.store(lent_, std::memory_order_relaxed);
}

Result<> CallsReplay::take_back() {
  const std::uint64_t lent = std::exchange(lent_, 0);
  if (lent == 0) return {};
  shared_.event_limit.store(0, std::memory_order_relaxed);
  const Progress now = shared_.progress.current();
  if (now.events < progress_.events || now.events > lent ||
      now.record_bytes > calls_.records.size() || now.output_bytes > shared_.output.size()) {
    return failure("the guest has overwritten drec's memory at {:#x}", kRuntimeArea.start.value());
  }
  progress_ = now;
  pass_on_buffered({shared_.output.data(), std::exchange(progress_.output_bytes, 0)});
  return {};
}

bool CallsReplay::is_wanted(PieceKind kind) const {
  return setting_.on_payload ? is_payload(kind) : is_output(kind) && setting_.on_output;
}

void CallsReplay::deliver(PieceKind kind, ByteView bytes) const {
  if (bytes.empty()) return;
  if (is_output(kind) && setting_.on_output) setting_.on_output(channel_of(kind), bytes);
  if (setting_.on_payload) setting_.on_payload(bytes);
}

void CallsReplay::pass_on_buffered(ByteView buffer) const {
  for (OutputHeader header{}; buffer.size() >= sizeof header;) {
    std::memcpy(&header, buffer.data(), sizeof header);
    const std::size_t size = std::min<std::size_t>(header.size, buffer.size() - sizeof header);
    deliver(header.kind, buffer.subspan(sizeof header, size));
    buffer = buffer.subspan(sizeof header + size);
  }
}

void CallsReplay::pass_on(const Piece& piece) const {
  for (std::uint64_t done = 0; done < piece.range.size; done += item::kMaxBytes) {
    const Range part = piece.range.intersection({piece.range.start + done, item::kMaxBytes});
    const Bytes bytes = space_.host.memory().read_some(part);
    deliver(piece.kind, bytes);
    if (bytes.size() < item::kMaxBytes) return;  // The hash ended here too, whatever the size says.
  }
}

Result<Comparison> CallsReplay::replay_next(const Arrival& arrival,
                                            const std::optional<EnteredCall>& entered) {
  const std::uint8_t* records = calls_.records.data();
  RecordReader reader{records + progress_.record_bytes, records + calls_.records.size()};
  if (!decode_call(reader, recorded_) || (entered && entered->inputs > recorded_.inputs.size())) {
    return malformed_record();
  }
  CallCheck check{space_, recorded_, arrival, first_event_ + progress_.events};
  if (Comparison mismatch = DREC_TRY(check.compare(entered))) return mismatch;
  const std::uint64_t chain = check.hash().extend(progress_.chain);
  if (progress_.events + 1 == calls_.count) {
    if (auto mismatch = check.compare_chains(calls_.chain, chain, calls_.count)) return mismatch;
    space_.state.chain = chain;
  }

  for (const Piece& input : std::span{recorded_.inputs}.subspan(entered ? entered->inputs : 0)) {
    if (is_wanted(input.kind)) pass_on(input);
  }
  for (const Piece& write : recorded_.writes) {
    DREC_TRY(space_.host.write(write.range.start, {write.bytes, write.range.size}));
  }
  space_.host.task().set_registers(after_call(check.site(), recorded_.outcome.result));
  progress_ = {progress_.events + 1, chain, static_cast<std::uint32_t>(reader.position() - records),
               0};
  if (setting_.watcher != nullptr) {
    DREC_TRY(setting_.watcher->after_event(space_, first_event_ + progress_.events - 1));
  }
  return Comparison{};
}

Result<Comparison> replay_calls(ReplayedSpace& space, const item::Calls& calls,
                                std::uint64_t first_event, const CallsSetting& setting) {
  CallsReplay replay{space, calls, first_event, setting};
  if (Comparison mismatch = DREC_TRY(replay.finish_entered_call())) return mismatch;
  while (!replay.is_done()) {
    if (setting.watcher != nullptr) {
      DREC_TRY(setting.watcher->before_run_to_event(space, first_event + replay.progress().events));
    }
    replay.lend();
    const Arrival arrival = DREC_TRY(run_to_next_event(space));
    DREC_TRY(replay.take_back());
    if (Comparison mismatch = DREC_TRY(replay.replay_next(arrival))) return mismatch;
  }
  return Comparison{};
}

Result<Comparison> enter_call(ReplayedSpace& space, const item::EnterCall& entry,
                              std::uint64_t event) {
  DecodedCall recorded;
  RecordReader reader{entry.record.data(), entry.record.data() + entry.record.size()};
  if (!decode_call(reader, recorded)) return malformed_record();
  const Arrival arrival = DREC_TRY(run_to_next_event(space));
  CallCheck check{space, recorded, arrival, event};
  if (Comparison mismatch = DREC_TRY(check.compare(std::nullopt))) return mismatch;
  space.state.chain = check.hash().extend(space.state.chain);
  if (auto mismatch = check.compare_chains(entry.chain, space.state.chain, 1)) return mismatch;

  const CallSite& site = check.site();
  space.host.task().set_registers(about_to_run(site.registers));
  space.state.tasks.entered_call() = {requested_call(site), site.legacy, check.hash(),
                                      recorded.inputs.size()};
  return Comparison{};
}

}  // namespace drec
