#include "replayer/timeline/guest_code.h"

#include <sys/mman.h>

#include "base/error.h"
#include "replayer/search/probe.h"

namespace drec {

Result<CodePage> GuestCode::page_at(GuestAddress start) {
  if (!maps_) maps_ = DREC_TRY(read_maps(host_.tid()));
  const MapsEntry mapping = mapping_at(*maps_, start);
  if ((mapping.protection & PROT_EXEC) == 0) return CodePage{};
  if (can_change(mapping) && !kRuntimeCode.contains(start)) {
    return CodePage{CodePage::Kind::kMayBeRewritten};
  }
  const Range page{start, kPageSize};
  Bytes bytes = read(page);
  if (bytes.size() != kPageSize) return CodePage{};
  patches_.hide_jumps(start, bytes);
  return CodePage{CodePage::Kind::kFixed, std::move(bytes), patches_.resolvers_within(page)};
}

}  // namespace drec
