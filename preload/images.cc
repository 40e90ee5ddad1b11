#include "preload/images.h"

// From embedded_images.S.
extern "C" {
extern const drec::RuntimeLandmarks drec_runtime_landmarks;
extern const std::uint8_t drec_runtime_start[], drec_runtime_end[];
extern const std::uint8_t drec_vdso_start[], drec_vdso_end[];
}

namespace drec {

ByteView runtime_image() { return {drec_runtime_start, drec_runtime_end}; }

const RuntimeLandmarks& runtime_landmarks() { return drec_runtime_landmarks; }

ByteView vdso_image() { return {drec_vdso_start, drec_vdso_end}; }

}  // namespace drec
