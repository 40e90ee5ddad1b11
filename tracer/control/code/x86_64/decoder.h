// The one Zydis decoder that all share. It holds no state but its settings.
#pragma once

#include <Zydis/Zydis.h>

namespace drec {

inline const ZydisDecoder& zydis_decoder() {
  static const ZydisDecoder instance = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  return instance;
}

}  // namespace drec
