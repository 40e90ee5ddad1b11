// Which descriptors of one table lead to the output. A runtime holds the classes of one table at a
// time, and the tasks of an address space need not share theirs: a vfork child does not.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "preload/descriptor_classes.h"

namespace drec {

class AddressSpace;

class DescriptorTable : public std::enable_shared_from_this<DescriptorTable> {
 public:
  using Outputs = std::vector<std::pair<int, DescriptorClass>>;

  explicit DescriptorTable(Outputs outputs) : outputs_(std::move(outputs)) {}

  Outputs outputs() const;

  // No task of the table, nor of the space, may be running.
  void load_into(AddressSpace& space);
  void unload();

 private:
  Outputs outputs_;  // Unless it is loaded.
  AddressSpace* loaded_in_ = nullptr;
};

}  // namespace drec
