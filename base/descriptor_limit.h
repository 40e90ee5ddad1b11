// drec holds a descriptor for each file that a guest has mapped, which the guest need not.
#pragma once

#include <cstddef>

namespace drec {

// Raises this process's soft limit to the hard one, once `held` descriptors come near it.
void make_room_for_descriptors(std::size_t held);

// Undoes that, so that a guest starts with the limit it would have had. Safe after fork.
void restore_descriptor_limit();

}  // namespace drec
