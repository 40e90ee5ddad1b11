#include "cli/manual/offer.h"

#include <cctype>
#include <sstream>

namespace drec::cli {

Offer offer_for_value(const Option& option) {
  using enum Offer::Kind;
  if (option.value == "LOG") return {kLog};
  if (option.value == "DIR") return {kFolder};
  if (option.value == "FILE" || option.value == "CMD") return {kFile};

  const bool is_list = option.value.find(',') != std::string::npos;
  std::istringstream parts{option.value};
  std::string words;
  for (std::string part; std::getline(parts, part, is_list ? ',' : '|');) {
    if (std::islower(part[0]) != 0) words += (words.empty() ? "" : " ") + part;
  }
  if (words.empty()) return {};
  return {is_list ? kSomeOf : kOneOf, words};
}

Offer offer_for_operands(const Command& command) {
  using enum Command::Operands;
  switch (command.operands) {
    case kGuest:
    case kCompiler:
      return {Offer::Kind::kGuest};
    case kInputsAndGuest:
      return {Offer::Kind::kFolderAndGuest};
    case kLog:
    case kTwoLogs:
    case kLogAndGdbWords:
      return {Offer::Kind::kLog};
    case kFolders:
      return {Offer::Kind::kFolder};
    default:
      return {};
  }
}

}  // namespace drec::cli
