#include "tracer/record/faults/allocators.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/process_maps.h"
#include "base/text.h"
#include "tracer/record/faults/fault_policy.h"
#include "tracer/record/faults/loader.h"
#include "tracer/record/faults/x86_64/function_entry.h"
#include "tracer/record/guest_files.h"
#include "tracer/record/perturb/breakpoint_stops.h"

namespace drec {
namespace {

struct Allocator {
  std::string_view name;
  std::size_t size_argument = 0;
};

// Of two names for one function, the first is used.
constexpr Allocator kAllocators[] = {
    {"malloc", 0},   {"calloc", 1}, {"realloc", 1}, {"aligned_alloc", 1},
    {"memalign", 1}, {"valloc", 0}, {"pvalloc", 0}, {"posix_memalign", 2},
};

// Above PTRDIFF_MAX, a multiple of every alignment, and far from overflowing if a header is added.
constexpr std::uint64_t kImpossibleSize = std::uint64_t{1} << 63;

bool is_wanted(const Recorder& recorder, const Allocator& allocator) {
  const FaultPolicy* policy = recorder.controls.faults;
  return policy != nullptr && policy->wants(Fault::Kind::kAlloc, allocator.name);
}

bool is_any_wanted(const Recorder& recorder) {
  return std::ranges::any_of(kAllocators,
                             [&](const Allocator& one) { return is_wanted(recorder, one); });
}

// Each has an index into kAllocators for its name. A sanitizer's would end the program, not fail.
std::vector<NamedFunction> find_allocators(const CodeFile& code, bool& has_sanitizer) {
  std::vector<std::string_view> names;
  for (const Allocator& allocator : kAllocators) names.push_back(allocator.name);
  names.emplace_back("__interceptor_malloc");
  std::vector<NamedFunction> found = code.find_functions(names);
  std::ranges::sort(found, {}, &NamedFunction::name);
  has_sanitizer = !found.empty() && found.back().name == std::size(kAllocators);
  return has_sanitizer ? std::vector<NamedFunction>{} : found;
}

// 0 if the call asks for nothing, as a realloc does that frees, or if it fails anyway.
std::uint64_t bytes_asked_for(const Allocator& allocator, const Registers& registers) {
  std::uint64_t size = registers.*kArgumentRegisters.at(allocator.size_argument);
  if (allocator.name == "calloc" &&
      __builtin_mul_overflow(size, registers.*kArgumentRegisters[0], &size)) {
    return 0;
  }
  return size < kImpossibleSize ? size : 0;
}

}  // namespace

Result<> watch_allocators(StoppedGuest& guest) {
  if (!is_any_wanted(guest.recorder)) return {};
  bool has_any = false;
  for (const FileMapping& mapping : guest.space.mappings.all()) {
    has_any |= DREC_TRY(watch_allocators_in(guest, mapping));
  }
  if (!has_any) {
    guest.recorder.warnings.add(
        fmt::format("{} has no symbol for malloc, so none of its allocations fails",
                    printable(link_target(proc_path(guest.task.tid, "exe")))));
  }
  return {};
}

Result<bool> watch_allocators_in(StoppedGuest& guest, const FileMapping& mapping) {
  if (!is_any_wanted(guest.recorder) || mapping.shared ||
      (mapping.protection & (PROT_EXEC | PROT_WRITE)) != PROT_EXEC ||
      is_loader_at_work(guest, mapping.range.start)) {
    return false;
  }
  std::optional<CodeFile>& code = guest.recorder.files.at(mapping.file).code;
  if (!code) return false;
  bool has_sanitizer = false;
  const std::vector<NamedFunction> found = find_allocators(*code, has_sanitizer);
  if (has_sanitizer) {
    guest.recorder.warnings.add(
        "a sanitizer's malloc would end the program rather than fail, so it gets no faults");
  }
  for (const auto& [index, offset] : found) {
    const GuestAddress entry = mapping.address_of(offset);
    const Bytes first = code->read(offset, 1);
    if (!is_wanted(guest.recorder, kAllocators[index]) || !mapping.range.contains(entry) ||
        first.empty()) {
      continue;
    }
    DREC_TRY(guest.space.breakpoints.plant(entry, first[0], {Breakpoint::Use::kAllocation, index}));
  }
  return !found.empty();
}

Result<> offer_allocation(StoppedGuest& guest, std::uint64_t label) {
  const Allocator& allocator = kAllocators[label];
  Registers registers = DREC_TRY(guest.stopped.registers());
  if (!is_wanted(guest.recorder, allocator)) {
    return guest.space.breakpoints.remove({registers.ip(), 1});
  }
  const std::uint64_t size = bytes_asked_for(allocator, registers);
  if (size == 0 || guest.task.held ||
      is_loader_at_work(guest, return_address(registers, guest.space.memory))) {
    return {};
  }
  const Occasion occasion{allocator.name, {{Fault::Kind::kAlloc, ENOMEM}}};
  if (!guest.recorder.controls.faults->choose({guest, registers}, occasion)) return {};

  // can_rest_here() would refuse for a stale word on the stack, and no allocator is in a detour.
  DREC_TRY(rest_here(guest));
  guest.space.stream.append_failed_allocation({std::string{allocator.name}, size});
  registers.*kArgumentRegisters.at(allocator.size_argument) = kImpossibleSize;
  guest.stopped.set_registers(about_to_run(registers));
  guest.space.log(item::SetRegisters{registers});
  return {};
}

}  // namespace drec
