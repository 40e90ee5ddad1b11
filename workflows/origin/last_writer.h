// Going back to the instruction that put a value where it is.
#pragma once

#include "workflows/origin/scene.h"
#include "workflows/origin/x86_64/data_flow.h"

namespace drec::origin {

// The scene then stands just before it. False if there is none, or if it is too hard to find.
Result<bool> go_back_to_writer(Scene& scene, const Holder& holder);

}  // namespace drec::origin
