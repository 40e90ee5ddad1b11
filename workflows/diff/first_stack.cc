#include "workflows/diff/first_stack.h"

#include <cstring>
#include <utility>

namespace drec {

FirstStack FirstStack::read(const item::WriteMemory& stack) {
  const std::string_view bytes = text_in(stack.bytes);
  FirstStack first{stack.address, {}, {}};
  std::size_t at = sizeof(std::uint64_t);  // Behind the count of arguments.
  for (std::vector<std::string>* list : {&first.arguments, &first.environment}) {
    for (std::uint64_t pointer = 0; at + sizeof pointer <= bytes.size();) {
      std::memcpy(&pointer, &bytes[std::exchange(at, at + sizeof pointer)], sizeof pointer);
      const std::uint64_t offset = pointer - stack.address.value();
      if (offset >= bytes.size()) break;
      list->emplace_back(bytes.substr(offset, bytes.find('\0', offset) - offset));
    }
  }
  return first;
}

}  // namespace drec
