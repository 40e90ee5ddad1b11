#include "logformat/message_encoder.h"

#include <capnp/message.h>

#include <algorithm>

#include "logformat/item_limits.h"
#include "logformat/log.capnp.h"

namespace drec::logformat {
namespace {

using ItemBuilder = schema::Item::Builder;

constexpr std::size_t kWordSize = sizeof(capnp::word);
// For the segment table, the root and the padding of its fields.
constexpr std::size_t kFixedWords = 32;

template <typename Container>
capnp::Data::Reader as_data(const Container& bytes) {
  return {reinterpret_cast<const capnp::byte*>(bytes.data()), bytes.size()};
}

template <typename Container>
unsigned count(const Container& elements) {
  return static_cast<unsigned>(elements.size());
}

template <typename Builder>
void put_range(Builder out, Range range) {
  out.setStart(range.start.value());
  out.setSize(range.size);
}

void put(schema::GeneralRegisters::Builder out, const Registers& in) {
  out.setRax(in.rax);
  out.setRbx(in.rbx);
  out.setRcx(in.rcx);
  out.setRdx(in.rdx);
  out.setRsi(in.rsi);
  out.setRdi(in.rdi);
  out.setRbp(in.rbp);
  out.setRsp(in.rsp);
  out.setR8(in.r8);
  out.setR9(in.r9);
  out.setR10(in.r10);
  out.setR11(in.r11);
  out.setR12(in.r12);
  out.setR13(in.r13);
  out.setR14(in.r14);
  out.setR15(in.r15);
  out.setRip(in.rip);
  out.setRflags(in.rflags);
  out.setFsBase(in.fs_base);
  out.setGsBase(in.gs_base);
  out.setCs(in.cs);
  out.setSs(in.ss);
  out.setDs(in.ds);
  out.setEs(in.es);
  out.setFs(in.fs);
  out.setGs(in.gs);
}

void put(schema::ExtendedRegisters::Builder out, const ExtendedRegisters& in) {
  out.setMxcsr(in.mxcsr);
  auto components = out.initComponents(count(in.components));
  for (unsigned i = 0; i < components.size(); ++i) {
    components[i].setIndex(in.components[i].index);
    components[i].setBytes(as_data(in.components[i].bytes));
  }
}

void put(ItemBuilder item, const item::Calls& in) {
  auto out = item.initCalls();
  out.setCount(in.count);
  out.setFastPath(in.fast_path);
  out.setChain(in.chain);
  out.setRecords(as_data(in.records));
  out.setInjected(in.injected);
}

void put(ItemBuilder item, const item::Instruction& in) {
  auto out = item.initInstruction();
  out.setKind(static_cast<schema::Instruction::Kind>(in.kind));
  out.setAddress(in.address.value());
  out.setLeaf(in.leaf);
  out.setSubleaf(in.subleaf);
  out.setEax(in.eax);
  out.setEbx(in.ebx);
  out.setEcx(in.ecx);
  out.setEdx(in.edx);
  out.setChain(in.chain);
}

void put(ItemBuilder item, const item::Signal& in) {
  auto out = item.initSignal();
  out.setOrigin(static_cast<schema::Signal::Origin>(in.origin));
  out.setNumber(in.number);
  out.setCode(in.code);
  out.setAddress(in.address.value());
  out.setChain(in.chain);
}

void put(ItemBuilder item, const item::Exit& in) {
  auto out = item.initExit();
  out.setPid(raw(in.pid));
  out.setKilled(in.killed);
  out.setCode(in.code);
}

void put(ItemBuilder item, const item::Switch& in) {
  auto out = item.initSwitchTask();
  out.setPid(raw(in.pid));
  out.setTid(raw(in.tid));
}

void put(ItemBuilder item, const item::FailedAllocation& in) {
  auto out = item.initFailedAllocation();
  out.setFunction(as_data(in.function));
  out.setSize(in.size);
}

void put(ItemBuilder item, const item::EnterCall& in) {
  auto out = item.initEnterCall();
  out.setRecord(as_data(in.record));
  out.setChain(in.chain);
}

void put(ItemBuilder item, const item::After& in) {
  auto out = item.initAfter();
  out.setStream(raw(in.stream));
  out.setItems(in.items);
}

void put(ItemBuilder item, const item::StartProgram& in) {
  auto out = item.initStartProgram();
  out.setPid(raw(in.pid));
  out.setTid(raw(in.tid));
  out.setPath(as_data(in.path));
  out.setCpuidFaulting(in.cpuid_faulting);
  auto arguments = out.initArguments(count(in.arguments));
  for (unsigned i = 0; i < arguments.size(); ++i) arguments.set(i, as_data(in.arguments[i]));
}

void put(ItemBuilder item, const item::StartTask& in) {
  auto out = item.initStartTask();
  out.setPid(raw(in.pid));
  out.setTid(raw(in.tid));
  out.setParent(raw(in.parent));
  put(out.initGeneral(), in.general);
}

void put(ItemBuilder item, const item::EndTask& in) { item.initEndTask().setTid(raw(in.tid)); }

void put(ItemBuilder item, const item::Fork& in) { item.initFork().setCopy(raw(in.copy)); }

void put(ItemBuilder item, const item::LeaveByExec& in) {
  auto out = item.initLeaveByExec();
  out.setPid(raw(in.pid));
  out.setNext(raw(in.next));
}

void put(ItemBuilder item, const item::MapMemory& in) {
  auto out = item.initMapMemory();
  put_range(out, in.range);
  out.setProtection(in.protection);
  out.setShared(in.shared);
  out.setGrowsDown(in.grows_down);
  out.setHasFile(in.file.has_value());
  out.setFile(raw(in.file.value_or(FileId{})));
  out.setOffset(in.offset);
}

void put(ItemBuilder item, const item::UnmapMemory& in) {
  put_range(item.initUnmapMemory(), in.range);
}

void put(ItemBuilder item, const item::ProtectMemory& in) {
  auto out = item.initProtectMemory();
  put_range(out, in.range);
  out.setProtection(in.protection);
}

void put(ItemBuilder item, const item::RemapMemory& in) {
  auto out = item.initRemapMemory();
  out.setFromStart(in.from.start.value());
  out.setFromSize(in.from.size);
  out.setToStart(in.to.start.value());
  out.setToSize(in.to.size);
  out.setKeepSource(in.keep_source);
}

void put(ItemBuilder item, const item::DiscardMemory& in) {
  auto out = item.initDiscardMemory();
  put_range(out, in.range);
  out.setPunchHole(in.punch_hole);
}

void put(ItemBuilder item, const item::WriteMemory& in) {
  auto out = item.initWriteMemory();
  out.setAddress(in.address.value());
  out.setBytes(as_data(in.bytes));
}

void put(ItemBuilder item, const item::CpuidSites& in) {
  auto addresses = item.initCpuidSites().initAddresses(count(in.addresses));
  for (unsigned i = 0; i < addresses.size(); ++i) addresses.set(i, in.addresses[i].value());
}

void put(ItemBuilder item, const item::SetRegisters& in) {
  auto out = item.initSetRegisters();
  put(out.initGeneral(), in.general);
  if (in.extended) put(out.initExtended(), *in.extended);
}

void put(ItemBuilder item, const item::SetStackLimit& in) {
  item.initSetStackLimit().setSize(in.size);
}

void put(ItemBuilder item, const item::PinToCore& in) { item.initPinToCore().setCore(in.core); }

void put(ItemBuilder item, const item::ExecutionHash& in) {
  auto out = item.initExecutionHash();
  out.setKind(static_cast<schema::ExecutionHash::Kind>(in.kind));
  out.setAddress(in.address.value());
  out.setCurrent(in.slot.current);
  out.setBeforeReset(in.slot.before_reset);
}

void put(ItemBuilder item, const item::CpuTime& in) {
  item.initCpuTime().setNanoseconds(in.nanoseconds);
}

void put(ItemBuilder item, const item::OpenFile& in) {
  auto out = item.initOpenFile();
  out.setFile(raw(in.file));
  out.setContent(raw(in.content));
  out.setPath(as_data(in.path));
}

void put(ItemBuilder item, const item::WriteFile& in) {
  auto out = item.initWriteFile();
  out.setFile(raw(in.file));
  out.setOffset(in.offset);
  out.setBytes(as_data(in.bytes));
}

void put(ItemBuilder item, const item::ResizeFile& in) {
  auto out = item.initResizeFile();
  out.setFile(raw(in.file));
  out.setSize(in.size);
}

void put(ItemBuilder item, const item::ClearFile& in) {
  auto out = item.initClearFile();
  out.setFile(raw(in.file));
  out.setOffset(in.offset);
  out.setSize(in.size);
}

void put(ItemBuilder item, const item::CloseFile& in) {
  item.initCloseFile().setFile(raw(in.file));
}

void put(ItemBuilder item, const item::Output& in) {
  auto out = item.initOutput();
  out.setChannel(static_cast<schema::Output::Channel>(in.channel));
  out.setBytes(as_data(in.bytes));
}

void put(ItemBuilder item, const item::Position& in) {
  auto out = item.initPosition();
  put(out.initGeneral(), in.general);
  put(out.initExtended(), in.extended);
  out.setLow(in.low);
  out.setHigh(in.high);
  out.setNanoseconds(in.nanoseconds);
  out.setCode(as_data(in.code));
  auto witnesses = out.initWitnesses(count(in.witnesses));
  for (unsigned i = 0; i < witnesses.size(); ++i) {
    witnesses[i].setAddress(in.witnesses[i].address.value());
    witnesses[i].setValue(in.witnesses[i].value);
  }
  auto steps = out.initPageSteps(count(in.changed_pages));
  auto hashes = out.initPageHashes(count(in.changed_pages));
  GuestAddress previous;
  for (unsigned i = 0; i < steps.size(); ++i) {
    const auto& [address, hash] = in.changed_pages[i];
    steps.set(i, address - std::exchange(previous, address));
    hashes.set(i, hash);
  }
}

void put(ItemBuilder item, const item::Digest& in) {
  auto out = item.initDigest();
  out.setLow(in.low);
  out.setHigh(in.high);
  auto spans = out.initSpans(count(in.spans));
  for (unsigned i = 0; i < spans.size(); ++i) {
    spans[i].setStart(in.spans[i].start.value());
    spans[i].setSum(in.spans[i].sum);
  }
}

}  // namespace

// Builds a message of one segment right behind its segment table, so it is never copied again.
template <typename Root, typename Fill>
ByteView MessageEncoder::build(std::size_t variable_size, Fill fill) {
  std::fill_n(arena_.begin(), used_words_, 0);  // Cap'n Proto builds on zeros.
  arena_.resize(std::max(arena_.size(), kFixedWords + variable_size / kWordSize));
  used_words_ = arena_.size();

  capnp::FlatMessageBuilder message{
      kj::arrayPtr(reinterpret_cast<capnp::word*>(arena_.data() + 1), arena_.size() - 1)};
  fill(message.initRoot<Root>());
  const std::uint64_t segment_words = message.getSegmentsForOutput()[0].size();
  arena_[0] = segment_words << 32;
  used_words_ = 1 + segment_words;
  return {reinterpret_cast<const std::uint8_t*>(arena_.data()), used_words_ * kWordSize};
}

ByteView MessageEncoder::encode(const LogHeader& header) {
  std::size_t size = header.directory.size() + header.drec_version.size() + header.cpu.size() +
                     header.cpu_level.size();
  for (const std::string& name : header.cpu_features) size += name.size() + 2 * kWordSize;
  for (const std::string& word : header.command) size += word.size() + 2 * kWordSize;
  return build<schema::Header>(size, [&](schema::Header::Builder out) {
    auto command = out.initCommand(count(header.command));
    for (unsigned i = 0; i < command.size(); ++i) command.set(i, as_data(header.command[i]));
    out.setDirectory(as_data(header.directory));
    out.setDrecVersion(as_data(header.drec_version));
    out.setCpu(as_data(header.cpu));
    out.setCpuLevel(as_data(header.cpu_level));
    auto features = out.initCpuFeatures(count(header.cpu_features));
    for (unsigned i = 0; i < features.size(); ++i) features.set(i, as_data(header.cpu_features[i]));
  });
}

ByteView MessageEncoder::encode(std::span<const Item* const> items) {
  std::size_t size = 0;
  for (const Item* item : items) size += weight_of(*item);
  return build<schema::Items>(size, [&](schema::Items::Builder out) {
    auto list = out.initItems(count(items));
    for (unsigned i = 0; i < list.size(); ++i) {
      std::visit([&](const auto& item) { put(list[i], item); }, *items[i]);
    }
  });
}

ByteView MessageEncoder::encode(const Content& content) {
  return build<schema::Content>(0, [&](schema::Content::Builder out) {
    out.setSize(content.size);
    out.setHashLow(content.hash.low);
    out.setHashHigh(content.hash.high);
    out.setStoredAs(raw(content.stored_as));
  });
}

ByteView MessageEncoder::encode(const Ending& ending) {
  return build<schema::Ending>(ending.reason.size(), [&](schema::Ending::Builder out) {
    out.setKind(static_cast<schema::Ending::Kind>(ending.kind));
    out.setCode(ending.code);
    out.setReason(as_data(ending.reason));
  });
}

}  // namespace drec::logformat
