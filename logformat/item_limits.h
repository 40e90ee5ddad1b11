// What makes an item valid. The writer and the reader hold it to the same rules.
#pragma once

#include <cstddef>

#include "logformat/items.h"

namespace drec::logformat {

// More than the item takes in memory, and more than it takes in a chunk of its own.
std::size_t weight_of(const Item& item);

bool is_valid(const Item& item);

}  // namespace drec::logformat
