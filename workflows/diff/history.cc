#include "workflows/diff/history.h"

#include <algorithm>

#include "base/error.h"
#include "logformat/log_reader.h"
#include "workflows/conduct/crash_places.h"
#include "workflows/conduct/deeds.h"
#include "workflows/conduct/payloads.h"
#include "workflows/conduct/running_hash.h"
#include "workflows/diff/call_meaning.h"

namespace drec {
namespace {

std::uint64_t hash_of_slots(const Strand& strand) {
  HashSlots slots{};
  for (const SlotKind kind : kSlotKinds)
    slots[raw(kind)] = strand.slots[raw(kind)].value_or(HashSlot{});
  return slots == HashSlots{} ? 0 : RunningHash{}.add(bytes_of(slots)).value();
}

class HistoryWriter {
 public:
  HistoryWriter(History& history, Payloads<Likeness>& payloads)
      : history_(history), noise_(history.noise), payloads_(payloads) {}

  void take(const StrandItem& item) {
    StrandHistory& strand = history_.by_strand[item.index];
    Stream& stream = streams_[item.strand.stream];
    const StreamMoment now{item.event, item.event_in_stream};
    if (count_events(item.item) > 0) strand.last = now;
    const std::optional<std::uint32_t> deed = deed_of(item);
    if (deed) strand.deeds.push_back({now, *deed});

    if (item.call != nullptr) {
      take_call(item, strand, stream, deed.has_value());
    } else {
      std::visit([&](const auto& other) { take_other(other, item, strand, stream); }, item.item);
    }
  }

 private:
  struct Stream {
    InputSorter inputs;
    int files = 0;
    bool has_stack = false;
    GuestAddress loader;
    bool has_unstored_read = false;  // Its bytes follow as a consequence.
  };

  void take_call(const StrandItem& item, StrandHistory& strand, Stream& stream, bool is_deed) {
    const DecodedCall& call = *item.call;
    Likeness payload;
    payloads_.take(item, [&](PieceKind, const Likeness& part) {
      payload.add(part);
      history_.written.insert(part.exact);
    });
    if (is_deed) {
      strand.deeds.back().arguments = likeness_of_arguments(call, noise_);
      strand.deeds.back().payload = payload;
    }

    const auto given = stream.inputs.take(call);
    if (given && (is_deed || given->kind != InputSource::kResult)) {
      strand.inputs[given->kind].push_back({item.event, given->hash});
    }
    const bool lacks_bytes = given && given->kind == InputSource::kRead && call.writes.empty();
    stream.has_unstored_read = lacks_bytes && call.outcome.result > 0;

    const std::uint64_t hashes = hash_of_slots(item.strand);
    if (strand.plateaus.empty() || strand.plateaus.back().hashes != hashes) {
      strand.plateaus.push_back({hashes, strand.last, {}});
    }
    strand.plateaus.back().last = strand.last;
  }

  void take_other(const item::Instruction& instruction, const StrandItem& item,
                  StrandHistory& strand, Stream& stream) {
    if (item.strand.is_instrumented()) strand.traps.push_back(strand.last);
    // The loader times itself.
    constexpr std::uint64_t kLoaderSize = 256 << 10;
    const bool is_loaders =
        Range{stream.loader - kLoaderSize, 2 * kLoaderSize}.contains(instruction.address);
    if (!instruction.reads_counter() || is_loaders) return;
    strand.inputs[InputSource::kClock].push_back(
        {item.event, std::uint64_t{instruction.edx} << 32 | instruction.eax});
  }

  void take_other(const item::Signal& signal, const StrandItem& item, StrandHistory& strand,
                  Stream&) {
    const std::optional<Strand::Fault>& fault = history_.strands.all[item.index].last_fault;
    if (fault && fault->place && fault->event_in_stream == item.event_in_stream && deed_of(item)) {
      strand.deeds.back().arguments = {*fault->place, *fault->place};
    }
    strand.traps.push_back(strand.last);
    if (signal.origin == item::Signal::Origin::kSent && deed_of(item)) {
      strand.inputs[InputSource::kSignal].push_back({item.event, 0});
    }
  }

  static void take_other(const item::Exit& exit, const StrandItem&, StrandHistory& strand,
                         Stream&) {
    const std::uint64_t status =
        RunningHash{}.add(std::uint64_t{exit.killed}).add(exit.code).value();
    strand.deeds.back().arguments = {status, status};
  }

  void take_other(const item::Output& output, const StrandItem&, StrandHistory& strand, Stream&) {
    if (!strand.deeds.empty()) strand.deeds.back().payload.add(noise_.likeness_of(output.bytes));
  }

  static void take_other(const item::OpenFile& file, const StrandItem& item, StrandHistory& strand,
                         Stream& stream) {
    strand.files.push_back({item.event, file.path, file.content});
    ++stream.files;
  }

  static void take_other(const item::SetRegisters& start, const StrandItem& item, StrandHistory&,
                         Stream& stream) {
    if (item.event_in_stream == 0 && stream.files > 1) stream.loader = start.general.ip();
  }

  static void take_other(const item::MapMemory& map, const StrandItem& item, StrandHistory&,
                         Stream& stream) {
    stream.has_stack = item.index == 0 && item.event == 0 && map.grows_down;
  }

  void take_other(const item::WriteMemory& write, const StrandItem&, StrandHistory& strand,
                  Stream& stream) {
    if (std::exchange(stream.has_stack, false)) history_.start = FirstStack::read(write);
    std::vector<Input>& reads = strand.inputs[InputSource::kRead];
    if (std::exchange(stream.has_unstored_read, false) && !reads.empty()) {
      reads.back().hash = RunningHash{}.add(write.bytes).value();
    }
  }

  static void take_other(const auto&, const StrandItem&, StrandHistory&, Stream&) {}

  History& history_;
  const NoiseFilter& noise_;
  Payloads<Likeness>& payloads_;
  std::map<StreamId, Stream> streams_;
};

Result<> add_fingerprints(const std::filesystem::path& log, History& history) {
  const std::unique_ptr<LogReader> reader = DREC_TRY(LogReader::open(log));
  for (StrandHistory& strand : history.by_strand) {
    for (OpenedFile& file : strand.files)
      file.fingerprint = DREC_TRY(reader->fingerprint(file.content));
  }
  return {};
}

}  // namespace

Result<History> read_history(const std::filesystem::path& log, bool wants_all_payloads,
                             bool may_handle_sigsegv) {
  History history;
  history.strands =
      DREC_TRY(read_strands(log, [&](const StrandItem& item) { history.noise.learn(item); }));
  DREC_TRY(locate_crashes(log, may_handle_sigsegv, history.strands.all));
  history.by_strand.resize(history.strands.all.size());

  Payloads<Likeness> payloads{[&](ByteView bytes) { return history.noise.likeness_of(bytes); }};
  if (wants_all_payloads || !std::ranges::all_of(history.strands.all, &Strand::is_instrumented)) {
    DREC_TRY(payloads.collect(log, may_handle_sigsegv));
  }
  HistoryWriter writer{history, payloads};
  DREC_TRY(read_strands(log, [&](const StrandItem& item) {
    if (item.index < history.by_strand.size()) writer.take(item);  // The file may be growing.
  }));
  DREC_TRY(add_fingerprints(log, history));
  return history;
}

}  // namespace drec
