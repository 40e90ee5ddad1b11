// The files behind the guest's first stdout and stderr, which it may reach by other descriptors.
#pragma once

#include <optional>
#include <vector>

#include "drec/record.h"
#include "preload/call_record.h"
#include "preload/descriptor_classes.h"

namespace drec {

class OutputFiles {
 public:
  explicit OutputFiles(const StandardDescriptors& descriptors);

  // Stdout wins where both are one file.
  std::optional<DescriptorClass> find(FileIdentity identity) const;
  bool are_one_file() const {
    return outputs_.size() == 2 && outputs_[0].identity == outputs_[1].identity;
  }
  // Whether a write would have to wait.
  bool is_full(PieceKind channel) const;
  void watch_all(DescriptorClasses& classes) const;

 private:
  struct Output {
    FileIdentity identity;
    DescriptorClass channel;
    int descriptor;
  };

  void add(int descriptor, DescriptorClass channel);

  std::vector<Output> outputs_;
};

}  // namespace drec
