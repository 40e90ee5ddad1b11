// The files behind the guest's first stdout and stderr, which it may reach by other descriptors.
#pragma once

#include <optional>
#include <vector>

#include "drec/record.h"
#include "preload/descriptor_classes.h"

namespace drec {

class OutputFiles {
 public:
  explicit OutputFiles(const StandardDescriptors& descriptors);

  // Stdout wins where both are one file.
  std::optional<DescriptorClass> find(FileIdentity identity) const;
  void watch_all(DescriptorClasses& classes) const;

 private:
  struct Output {
    FileIdentity identity;
    DescriptorClass channel;
  };

  void add(int descriptor, DescriptorClass channel);

  std::vector<Output> outputs_;
};

}  // namespace drec
