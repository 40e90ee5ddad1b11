#include "logformat/message_decoder.h"

#include <capnp/serialize.h>

#include "base/error.h"
#include "logformat/item_limits.h"
#include "logformat/log.capnp.h"

namespace drec::logformat {
namespace {

constexpr int kLastEndingCode = 255;

template <typename Ours, typename Theirs>
constexpr bool same(Ours ours, Theirs theirs) {
  return static_cast<int>(ours) == static_cast<int>(theirs);
}

// Enumerators are converted by number, in both directions.
static_assert(same(item::Instruction::Kind::kRdtsc, schema::Instruction::Kind::RDTSC) &&
              same(item::Instruction::Kind::kRdtscp, schema::Instruction::Kind::RDTSCP) &&
              same(item::Instruction::Kind::kCpuid, schema::Instruction::Kind::CPUID) &&
              same(item::Instruction::Kind::kXgetbv, schema::Instruction::Kind::XGETBV));
static_assert(same(item::Signal::Origin::kFault, schema::Signal::Origin::FAULT) &&
              same(item::Signal::Origin::kSent, schema::Signal::Origin::SENT));
static_assert(same(Channel::kStdout, schema::Output::Channel::STANDARD_OUTPUT) &&
              same(Channel::kStderr, schema::Output::Channel::STANDARD_ERROR));
static_assert(same(SlotKind::kPath, schema::ExecutionHash::Kind::PATH) &&
              same(SlotKind::kEdges, schema::ExecutionHash::Kind::EDGES));
static_assert(same(Ending::Kind::kExited, schema::Ending::Kind::EXITED) &&
              same(Ending::Kind::kKilled, schema::Ending::Kind::KILLED) &&
              same(Ending::Kind::kTimedOut, schema::Ending::Kind::TIMED_OUT) &&
              same(Ending::Kind::kAborted, schema::Ending::Kind::ABORTED));

std::string to_text(capnp::Data::Reader data) { return {data.asChars().begin(), data.size()}; }

Bytes to_bytes(capnp::Data::Reader data) { return {data.begin(), data.end()}; }

// An element may take one byte in a message, and 32 here. So this stops where the item is sure to
// be too large, and leaves it to flaw_of() to say so.
template <typename List, typename Convert>
auto to_vector(List list, Convert convert) {
  constexpr unsigned kTooMany = item::kMaxBytes / sizeof(std::uint64_t) + 1;
  std::vector<std::invoke_result_t<Convert, decltype(list[0])>> out(
      std::min(list.size(), kTooMany));
  for (unsigned i = 0; i < out.size(); ++i) out[i] = convert(list[i]);
  return out;
}

template <typename Reader>
Range range_of(Reader in) {
  return {GuestAddress{in.getStart()}, in.getSize()};
}

Registers get(schema::GeneralRegisters::Reader in) {
  Registers out{};
  out.rax = in.getRax();
  out.rbx = in.getRbx();
  out.rcx = in.getRcx();
  out.rdx = in.getRdx();
  out.rsi = in.getRsi();
  out.rdi = in.getRdi();
  out.rbp = in.getRbp();
  out.rsp = in.getRsp();
  out.r8 = in.getR8();
  out.r9 = in.getR9();
  out.r10 = in.getR10();
  out.r11 = in.getR11();
  out.r12 = in.getR12();
  out.r13 = in.getR13();
  out.r14 = in.getR14();
  out.r15 = in.getR15();
  out.rip = in.getRip();
  out.rflags = in.getRflags();
  out.fs_base = in.getFsBase();
  out.gs_base = in.getGsBase();
  out.cs = in.getCs();
  out.ss = in.getSs();
  out.ds = in.getDs();
  out.es = in.getEs();
  out.fs = in.getFs();
  out.gs = in.getGs();
  return out;
}

ExtendedRegisters get(schema::ExtendedRegisters::Reader in) {
  return {in.getMxcsr(), to_vector(in.getComponents(), [](auto part) {
            return ExtendedRegisters::Component{part.getIndex(), to_bytes(part.getBytes())};
          })};
}

Item get(schema::Calls::Reader in) {
  return item::Calls{in.getCount(), in.getFastPath(), in.getChain(), to_bytes(in.getRecords()),
                     in.getInjected()};
}

std::optional<Item> get(schema::Instruction::Reader in) {
  if (in.getKind() > schema::Instruction::Kind::XGETBV) return std::nullopt;
  return item::Instruction{static_cast<item::Instruction::Kind>(in.getKind()),
                           GuestAddress{in.getAddress()},
                           in.getLeaf(),
                           in.getSubleaf(),
                           in.getEax(),
                           in.getEbx(),
                           in.getEcx(),
                           in.getEdx(),
                           in.getChain()};
}

std::optional<Item> get(schema::Signal::Reader in) {
  if (in.getOrigin() > schema::Signal::Origin::SENT) return std::nullopt;
  return item::Signal{static_cast<item::Signal::Origin>(in.getOrigin()), in.getNumber(),
                      in.getCode(), GuestAddress{in.getAddress()}, in.getChain()};
}

Item get(schema::Exit::Reader in) {
  return item::Exit{RecordedTid{in.getPid()}, in.getKilled(), in.getCode()};
}

Item get(schema::SwitchTask::Reader in) {
  return item::Switch{RecordedTid{in.getPid()}, RecordedTid{in.getTid()}};
}

Item get(schema::FailedAllocation::Reader in) {
  return item::FailedAllocation{to_text(in.getFunction()), in.getSize()};
}

Item get(schema::EnterCall::Reader in) {
  return item::EnterCall{to_bytes(in.getRecord()), in.getChain()};
}

Item get(schema::Position::Reader in) {
  item::Position out{get(in.getGeneral()), get(in.getExtended()), in.getLow(),
                     in.getHigh(),         in.getNanoseconds(),   to_bytes(in.getCode())};
  out.witnesses = to_vector(in.getWitnesses(), [](auto witness) {
    return item::Position::Witness{GuestAddress{witness.getAddress()}, witness.getValue()};
  });
  GuestAddress address;
  out.changed_pages = to_vector(in.getPageSteps(), [&](std::uint64_t step) {
    return item::Position::Page{address = address + step};
  });
  const auto hashes = in.getPageHashes();
  out.changed_pages.resize(std::min<std::size_t>(out.changed_pages.size(), hashes.size()));
  for (unsigned i = 0; i < out.changed_pages.size(); ++i) out.changed_pages[i].hash = hashes[i];
  return out;
}

Item get(schema::After::Reader in) { return item::After{StreamId{in.getStream()}, in.getItems()}; }

Item get(schema::StartProgram::Reader in) {
  return item::StartProgram{RecordedTid{in.getPid()}, RecordedTid{in.getTid()},
                            to_text(in.getPath()), in.getCpuidFaulting(),
                            to_vector(in.getArguments(), to_text)};
}

Item get(schema::StartTask::Reader in) {
  return item::StartTask{RecordedTid{in.getPid()}, RecordedTid{in.getTid()},
                         RecordedTid{in.getParent()}, get(in.getGeneral())};
}

Item get(schema::LeaveByExec::Reader in) {
  return item::LeaveByExec{RecordedTid{in.getPid()}, StreamId{in.getNext()}};
}

Item get(schema::MapMemory::Reader in) {
  item::MapMemory out{range_of(in), in.getProtection(), in.getShared(), in.getGrowsDown()};
  if (in.getHasFile()) out.file = FileId{in.getFile()};
  out.offset = in.getOffset();
  return out;
}

Item get(schema::ProtectMemory::Reader in) {
  return item::ProtectMemory{range_of(in), in.getProtection()};
}

Item get(schema::RemapMemory::Reader in) {
  return item::RemapMemory{{GuestAddress{in.getFromStart()}, in.getFromSize()},
                           {GuestAddress{in.getToStart()}, in.getToSize()},
                           in.getKeepSource()};
}

Item get(schema::DiscardMemory::Reader in) {
  return item::DiscardMemory{range_of(in), in.getPunchHole()};
}

Item get(schema::WriteMemory::Reader in) {
  return item::WriteMemory{GuestAddress{in.getAddress()}, to_bytes(in.getBytes())};
}

Item get(schema::CpuidSites::Reader in) {
  return item::CpuidSites{
      to_vector(in.getAddresses(), [](std::uint64_t address) { return GuestAddress{address}; })};
}

Item get(schema::SetRegisters::Reader in) {
  item::SetRegisters out{get(in.getGeneral())};
  if (in.hasExtended()) out.extended = get(in.getExtended());
  return out;
}

Item get(schema::OpenFile::Reader in) {
  return item::OpenFile{FileId{in.getFile()}, ContentId{in.getContent()}, to_text(in.getPath())};
}

Item get(schema::WriteFile::Reader in) {
  return item::WriteFile{FileId{in.getFile()}, in.getOffset(), to_bytes(in.getBytes())};
}

Item get(schema::ResizeFile::Reader in) {
  return item::ResizeFile{FileId{in.getFile()}, in.getSize()};
}

Item get(schema::ClearFile::Reader in) {
  return item::ClearFile{FileId{in.getFile()}, in.getOffset(), in.getSize()};
}

std::optional<Item> get(schema::Output::Reader in) {
  if (in.getChannel() > schema::Output::Channel::STANDARD_ERROR) return std::nullopt;
  return item::Output{static_cast<Channel>(in.getChannel()), to_bytes(in.getBytes())};
}

Item get(schema::Digest::Reader in) {
  return item::Digest{in.getLow(), in.getHigh(), to_vector(in.getSpans(), [](auto span) {
                        return item::Digest::Span{GuestAddress{span.getStart()}, span.getSum()};
                      })};
}

std::optional<Item> get(schema::ExecutionHash::Reader in) {
  if (in.getKind() > schema::ExecutionHash::Kind::EDGES) return std::nullopt;
  return item::ExecutionHash{static_cast<SlotKind>(in.getKind()),
                             GuestAddress{in.getAddress()},
                             {in.getCurrent(), in.getBeforeReset()}};
}

// Nothing for a kind of item, or an enumerator in it, that a later release added.
std::optional<Item> get(schema::Item::Reader in) {
  using Kind = schema::Item;
  switch (in.which()) {
    case Kind::CALLS:
      return get(in.getCalls());
    case Kind::INSTRUCTION:
      return get(in.getInstruction());
    case Kind::SIGNAL:
      return get(in.getSignal());
    case Kind::EXIT:
      return get(in.getExit());
    case Kind::AFTER:
      return get(in.getAfter());
    case Kind::START_PROGRAM:
      return get(in.getStartProgram());
    case Kind::LEAVE_BY_EXEC:
      return get(in.getLeaveByExec());
    case Kind::MAP_MEMORY:
      return get(in.getMapMemory());
    case Kind::UNMAP_MEMORY:
      return item::UnmapMemory{range_of(in.getUnmapMemory())};
    case Kind::PROTECT_MEMORY:
      return get(in.getProtectMemory());
    case Kind::REMAP_MEMORY:
      return get(in.getRemapMemory());
    case Kind::DISCARD_MEMORY:
      return get(in.getDiscardMemory());
    case Kind::WRITE_MEMORY:
      return get(in.getWriteMemory());
    case Kind::CPUID_SITES:
      return get(in.getCpuidSites());
    case Kind::SET_REGISTERS:
      return get(in.getSetRegisters());
    case Kind::SET_STACK_LIMIT:
      return item::SetStackLimit{in.getSetStackLimit().getSize()};
    case Kind::PIN_TO_CORE:
      return item::PinToCore{in.getPinToCore().getCore()};
    case Kind::EXECUTION_HASH:
      return get(in.getExecutionHash());
    case Kind::CPU_TIME:
      return item::CpuTime{in.getCpuTime().getNanoseconds()};
    case Kind::OPEN_FILE:
      return get(in.getOpenFile());
    case Kind::WRITE_FILE:
      return get(in.getWriteFile());
    case Kind::RESIZE_FILE:
      return get(in.getResizeFile());
    case Kind::CLEAR_FILE:
      return get(in.getClearFile());
    case Kind::CLOSE_FILE:
      return item::CloseFile{FileId{in.getCloseFile().getFile()}};
    case Kind::OUTPUT:
      return get(in.getOutput());
    case Kind::DIGEST:
      return get(in.getDigest());
    case Kind::POSITION:
      return get(in.getPosition());
    case Kind::FAILED_ALLOCATION:
      return get(in.getFailedAllocation());
    case Kind::SWITCH_TASK:
      return get(in.getSwitchTask());
    case Kind::ENTER_CALL:
      return get(in.getEnterCall());
    case Kind::START_TASK:
      return get(in.getStartTask());
    case Kind::END_TASK:
      return item::EndTask{RecordedTid{in.getEndTask().getTid()}};
    case Kind::FORK:
      return item::Fork{StreamId{in.getFork().getCopy()}};
  }
  return std::nullopt;
}

template <typename Root, typename Read>
std::invoke_result_t<Read, typename Root::Reader> parse(ByteView bytes, Read read) {
  const std::size_t words = bytes.size() / sizeof(capnp::word);
  if (words == 0 || bytes.size() % sizeof(capnp::word) != 0) {
    return invalid_log("a message is not made of whole words");
  }
  try {
    // Each pointer is followed once, so only a message whose objects overlap reaches this limit.
    const capnp::ReaderOptions options{.traversalLimitInWords = words};
    capnp::FlatArrayMessageReader message{
        kj::arrayPtr(reinterpret_cast<const capnp::word*>(bytes.data()), words), options};
    return read(message.getRoot<Root>());
  } catch (const kj::Exception&) {
    return invalid_log("a message is malformed");
  }
}

}  // namespace

Result<LogHeader> decode_header(ByteView message) {
  return parse<schema::Header>(message, [](schema::Header::Reader in) -> Result<LogHeader> {
    LogHeader out{
        {}, to_text(in.getDirectory()), to_text(in.getDrecVersion()), to_text(in.getCpu())};
    for (const auto word : in.getCommand()) out.command.push_back(to_text(word));
    out.cpu_level = to_text(in.getCpuLevel());
    for (const auto name : in.getCpuFeatures()) {
      if (out.cpu_features.size() == LogHeader::kMaxCpuFeatures ||
          name.size() > LogHeader::kMaxCpuFeatureBytes) {
        return invalid_log("its list of CPU features is too long");
      }
      out.cpu_features.push_back(to_text(name));
    }
    return out;
  });
}

Result<std::vector<Item>> decode_items(ByteView message) {
  return parse<schema::Items>(message, [](schema::Items::Reader in) -> Result<std::vector<Item>> {
    const auto list = in.getItems();
    if (list.size() > kMaxItemsPerChunk) return past_limit(kMaxItemsPerChunk, "items in a chunk");
    std::vector<Item> items;
    items.reserve(list.size());
    std::size_t size = 0;
    for (const auto element : list) {
      std::optional<Item> item = get(element);
      if (!item) return needs_newer_drec("an item of an unknown kind");
      if (const Flaw flaw = flaw_of(*item)) return invalid_log(fmt::format("it has {}", *flaw));
      size += variable_size(*item);
      if (size > kMaxItemBytesPerChunk) {
        return past_limit(kMaxItemBytesPerChunk, "bytes in a chunk of items");
      }
      items.push_back(std::move(*item));
    }
    return items;
  });
}

Result<Content> decode_content(ByteView message) {
  return parse<schema::Content>(message, [](schema::Content::Reader in) -> Result<Content> {
    if (in.getSize() > INT64_MAX) return invalid_log("an embedded file ends past 2^63");
    return Content{in.getSize(), {in.getHashLow(), in.getHashHigh()}, ContentId{in.getStoredAs()}};
  });
}

Result<Ending> decode_ending(ByteView message) {
  return parse<schema::Ending>(message, [](schema::Ending::Reader in) -> Result<Ending> {
    if (in.getKind() > schema::Ending::Kind::ABORTED) {
      return needs_newer_drec("an ending of an unknown kind");
    }
    if (in.getCode() < 0 || in.getCode() > kLastEndingCode) {
      return invalid_log("it ends with a status outside 0 to 255");
    }
    return Ending{static_cast<Ending::Kind>(in.getKind()), in.getCode(), to_text(in.getReason())};
  });
}

}  // namespace drec::logformat
