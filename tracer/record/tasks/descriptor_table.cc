#include "tracer/record/tasks/descriptor_table.h"

#include "tracer/record/address_space.h"

namespace drec {

DescriptorTable::Outputs DescriptorTable::outputs() const {
  if (loaded_in_ == nullptr) return outputs_;
  const DescriptorClasses& classes = loaded_in_->runtime.shared().descriptors;
  Outputs found;
  for (int number = 0; number < DescriptorClasses::kTracked; ++number) {
    if (is_output(payload_kind(classes.of(number)))) found.emplace_back(number, classes.of(number));
  }
  return found;
}

void DescriptorTable::load_into(AddressSpace& space) {
  if (loaded_in_ == &space) return;
  unload();
  if (space.loaded_descriptors) space.loaded_descriptors->unload();
  DescriptorClasses& classes = space.runtime.shared().descriptors;
  classes.forget_classes();
  for (const auto& [number, output] : outputs_) classes.set(number, output);
  loaded_in_ = &space;
  space.loaded_descriptors = shared_from_this();
}

void DescriptorTable::unload() {
  if (loaded_in_ == nullptr) return;
  outputs_ = outputs();
  // Last, since it may be the end of this table.
  const auto self = std::move(std::exchange(loaded_in_, nullptr)->loaded_descriptors);
}

}  // namespace drec
