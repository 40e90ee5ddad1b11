// The code of an address space, as its guest believes it to be.
#pragma once

#include <optional>
#include <vector>

#include "base/process_maps.h"
#include "replayer/host_process.h"
#include "replayer/timeline/x86_64/patches.h"

namespace drec {

struct CodePage {
  enum class Kind { kNotCode, kFixed, kMayBeRewritten };

  Kind kind = Kind::kNotCode;
  // These are for fixed code alone.
  Bytes bytes{};
  std::vector<GuestAddress> resolvers{};

  bool operator==(const CodePage&) const = default;
};

class GuestCode {
 public:
  GuestCode(const HostProcess& host, const Patches& patches) : host_(host), patches_(patches) {}

  Result<CodePage> page_at(GuestAddress start);
  // Of code that may be rewritten.
  Bytes read(Range range) const { return host_.memory().read_some(range); }
  bool is_cpuid_an_event() const { return host_.cpuid_should_fault(); }

  void note_map_change() { maps_.reset(); }

 private:
  const HostProcess& host_;
  const Patches& patches_;
  std::optional<std::vector<MapsEntry>> maps_;
};

}  // namespace drec
