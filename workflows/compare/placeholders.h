// Putting an input into a command.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "drec/compare.h"

namespace drec::comparing {

bool is_variable_name(std::string_view name);
bool mentions(const std::vector<std::string>& command, const std::string& variable);
bool varies_by_input(const std::string& word, const CompareOptions& options);

// Such as a {y} without a range, with which both programs would fail alike on every input.
std::optional<std::string> find_unfilled_placeholder(const CompareOptions& options);

// A value stays within its word, and is not searched for further placeholders.
std::vector<std::string> fill_in(std::vector<std::string> command,
                                 const std::vector<CompareVariable>& variables,
                                 const CompareInput& input);

// "x = 3, y = -1", or the file's path.
std::string describe(const std::vector<CompareVariable>& variables, const CompareInput& input);

}  // namespace drec::comparing
