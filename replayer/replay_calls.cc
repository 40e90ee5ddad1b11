#include "replayer/replay_calls.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "logformat/describe_event.h"
#include "replayer/arrival.h"
#include "tracer/control/x86_64/event_hashes.h"

namespace drec {
namespace {

Channel channel_of(PieceKind kind) {
  return kind == PieceKind::kStdout ? Channel::kStdout : Channel::kStderr;
}

class CallsReplay {
 public:
  CallsReplay(ReplayedSpace& space, const item::Calls& calls, std::uint64_t first_event,
              OutputPump& output, bool fast_path)
      : space_(space),
        host_(space.host),
        shared_(space.host.runtime().shared()),
        calls_(calls),
        first_event_(first_event),
        output_(output),
        fast_path_(fast_path),
        progress_{.chain = space.state.chain} {}

  Result<Comparison> run() {
    lend_records();
    while (progress_.events < calls_.count) {
      shared_.progress.commit(progress_);
      const Arrival arrival = DREC_TRY(run_to_next_event(space_));
      DREC_TRY(take_runtime_progress());
      if (Comparison mismatch = DREC_TRY(replay_next(arrival))) return mismatch;
    }
    shared_.event_limit = 0;
    space_.state.chain = progress_.chain;
    return Comparison{};
  }

 private:
  // The last call is kept back. Its consequences must be applied before the guest runs on, and the
  // log may end with it.
  void lend_records() {
    if (!fast_path_ || calls_.records.size() > shared_.records.size()) return;
    lent_ = calls_.count - 1;
    if (lent_ == 0) return;
    std::copy(calls_.records.begin(), calls_.records.end(), shared_.records.begin());
    shared_.records_end = static_cast<std::uint32_t>(calls_.records.size());
    shared_.event_limit = lent_;
  }

  Result<> take_runtime_progress() {
    if (lent_ == 0) return {};
    const Progress now = shared_.progress.current();
    if (now.events < progress_.events || now.events > lent_ ||
        now.record_bytes > calls_.records.size() || now.output_bytes > shared_.output.size()) {
      return failure("the guest has overwritten drec's memory at {:#x}",
                     kRuntimeArea.start.value());
    }
    progress_ = now;
    pass_on_buffered({shared_.output.data(), std::exchange(progress_.output_bytes, 0)});
    return {};
  }

  void pass_on_buffered(ByteView buffer) const {
    for (OutputHeader header{}; buffer.size() >= sizeof header;) {
      std::memcpy(&header, buffer.data(), sizeof header);
      const std::size_t size = std::min<std::size_t>(header.size, buffer.size() - sizeof header);
      output_.write(channel_of(header.kind), buffer.subspan(sizeof header, size));
      buffer = buffer.subspan(sizeof header + size);
    }
  }

  void pass_on(const Piece& piece) const {
    for (std::uint64_t done = 0; done < piece.range.size; done += item::kMaxBytes) {
      const Range part = piece.range.intersection({piece.range.start + done, item::kMaxBytes});
      output_.write(channel_of(piece.kind), host_.memory().read_some(part));
    }
  }

  Result<EventHash> hash_call(const CallSite& site) {
    EventHash hash{HashedEvent::kCall, CallRegisters::of(site.registers)};
    for (const Piece& input : recorded_.inputs) {
      const EventHash before = hash;
      if (hash_memory(host_.memory(), input.range, hash) == input.range.size) continue;
      DREC_TRY(host_.grow_stack_to(input.range.start));
      hash = before;
      hash_memory(host_.memory(), input.range, hash);
    }
    return hash;
  }

  Result<Comparison> replay_next(const Arrival& arrival) {
    const std::uint8_t* records = calls_.records.data();
    RecordReader reader{records + progress_.record_bytes, records + calls_.records.size()};
    if (!decode_call(reader, recorded_)) {
      return make_error(ErrorKind::kBadLog, "the record of event {} is malformed", event());
    }
    const auto differs = [&](const char* kind, const std::string& recorded_detail = "",
                             const std::string& replayed_detail = "") {
      return Comparison{{event(), kind, describe(recorded_) + recorded_detail,
                         describe(arrival, host_.memory()) + replayed_detail}};
    };

    const auto* at = std::get_if<AtCall>(&arrival);
    if (at == nullptr) return differs("event");
    const Call call = requested_call(at->site);
    if (call.number != recorded_.head.call.number) return differs("event");
    if (!recorded_.head.describes(call)) return differs("arguments");

    const EventHash hash = at->matched ? *at->matched : DREC_TRY(hash_call(at->site));
    if (hash.check() != recorded_.outcome.check) {
      const auto with = [](std::uint16_t check) {
        return fmt::format(", with registers and data that hash to {:04x}", check);
      };
      return differs("data", with(recorded_.outcome.check), with(hash.check()));
    }
    const std::uint64_t chain = hash.extend(progress_.chain);
    if (progress_.events + 1 == calls_.count && chain != calls_.chain) {
      const auto with = [&](std::uint64_t value) {
        return fmt::format(", with events {} to {} that hash to {:016x}", first_event_, event(),
                           value);
      };
      return differs("data", with(calls_.chain), with(chain));
    }

    for (const Piece& input : recorded_.inputs) {
      if (is_output(input.kind) && output_.is_wanted()) pass_on(input);
    }
    for (const Piece& write : recorded_.writes) {
      DREC_TRY(host_.write(write.range.start, {write.bytes, write.range.size}));
    }
    host_.task().set_registers(after_call(at->site, recorded_.outcome.result));
    progress_ = {progress_.events + 1, chain,
                 static_cast<std::uint32_t>(reader.position() - records), 0};
    return Comparison{};
  }

  std::uint64_t event() const { return first_event_ + progress_.events; }

  ReplayedSpace& space_;
  HostProcess& host_;
  SharedState& shared_;
  const item::Calls& calls_;
  std::uint64_t first_event_;
  OutputPump& output_;
  bool fast_path_;
  Progress progress_;
  std::uint32_t lent_ = 0;  // How many of the calls the runtime may replay.
  DecodedCall recorded_;
};

}  // namespace

Result<Comparison> replay_calls(ReplayedSpace& space, const item::Calls& calls,
                                std::uint64_t first_event, OutputPump& output, bool fast_path) {
  return CallsReplay{space, calls, first_event, output, fast_path}.run();
}

}  // namespace drec
