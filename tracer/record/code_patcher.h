// Leads hot call sites into the runtime. Every change is logged, so a replay decides nothing.
//
// Only whole instructions are replaced, since code may jump to any of them, and only in read-only
// code from ELF files: guests read, move and rewrite the code that they generate.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tracer/control/file_mappings.h"
#include "tracer/control/task.h"
#include "tracer/record/mapped_files.h"

namespace drec {

class AddressSpace;

class CodePatcher {
 public:
  CodePatcher(AddressSpace& space, MappedFiles& files) : space_(space), files_(files) {}

  // A fork has the parent's patches.
  void inherit(const CodePatcher& parent);

  // A build or a test suite runs the same programs again and again, and the same sites prove hot.
  // From now on, they are remembered under this name.
  void learn_for(std::string program) { program_ = std::move(program); }
  Result<> patch_known_sites(StoppedTask& task, const FileMapping& mapping);

  // The `syscall` at `site` has stopped the task for a call that the runtime could have handled.
  // A site that cannot be patched stays correct, and slow.
  Result<> note_slow_call(StoppedTask& task, GuestAddress site);

  // The same for a call that has yet to run. False, and not noted, if it would bring a patch, which
  // must be logged behind the call's record.
  bool note_cold_call(GuestAddress site);

  // See resolver_stub(). `restore` is the instruction to be replaced.
  Result<> patch_resolver(StoppedTask& task, GuestAddress restore);

  // Takes drec's patches, stubs and breakpoints out of a range that the guest is about to change.
  Result<> vacate(StoppedTask& task, Range range);

  // Whether no task would run there natively, or only in a lazy binding.
  bool is_detour(GuestAddress ip) const;
  // Whether the task is at such an address, or may be in the middle of a lazy binding, when its
  // stack holds bytes that a replay may not have.
  bool is_in_detour(const Registers& registers) const;

 private:
  struct Edit {
    GuestAddress address;
    Bytes bytes;
  };
  struct Patch {
    GuestAddress stub;
    std::vector<Edit> originals;  // The guest's own instruction comes last.
  };
  struct StubArea {
    Range range;
    std::uint64_t used = 0;
  };
  // A place in a mapped ELF file.
  struct Place {
    const FileMapping& mapping;
    CodeFile& code;
    std::uint64_t offset;
  };

  bool is_in_resolver(GuestAddress address) const;
  std::optional<Place> find_patchable(GuestAddress address);
  bool is_untouched(const Place& place, std::uint64_t offset, std::uint64_t size) const;
  Result<bool> patch_call(StoppedTask& task, GuestAddress site, std::uint64_t slow_calls);
  Result<bool> replace_previous_instruction(StoppedTask& task, const Place& place);
  Result<bool> jump_through_padding(StoppedTask& task, const Place& place);
  Result<std::optional<GuestAddress>> allocate_stub(StoppedTask& task, GuestAddress near);
  Result<> apply(const Edit& stub, const std::vector<Edit>& edits);

  AddressSpace& space_;
  MappedFiles& files_;
  std::optional<std::string> program_;
  std::map<GuestAddress, std::uint64_t> slow_calls_;
  std::vector<Patch> patches_;
  std::vector<StubArea> stub_areas_;
  std::vector<Range> resolvers_;  // Where the registers are saved but not yet restored.
};

}  // namespace drec
