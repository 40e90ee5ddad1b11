// What a shell should offer for a word, in terms that fit all shells.
#pragma once

#include <string>

#include "cli/command.h"

namespace drec::cli {

struct Offer {
  enum class Kind {
    kNothing,
    kFile,
    kFolder,
    kLog,
    kOneOf,
    kSomeOf,          // Joined by commas.
    kGuest,           // All further words are another command's.
    kFolderAndGuest,  // Likewise, after the first.
  };

  Kind kind = Kind::kNothing;
  std::string words{};  // With kOneOf and kSomeOf, separated by spaces.
};

Offer offer_for_value(const Option& option);
Offer offer_for_operands(const Command& command);

}  // namespace drec::cli
