// What makes an item valid. The writer and the reader hold it to the same rules.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "logformat/items.h"

namespace drec::logformat {

// What its records, bytes, paths and lists count against the limits.
std::size_t variable_size(const Item& item);

// More than the item takes in memory, and more than it takes in a chunk of its own.
std::size_t weight_of(const Item& item);

// What no log may hold, such as "a signal outside 1 to 64". Nothing for a valid item.
using Flaw = std::optional<std::string_view>;
Flaw flaw_of(const Item& item);

}  // namespace drec::logformat
