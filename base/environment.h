// Variables, as lists of NAME=VALUE.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drec {

std::vector<std::string> own_environment();

void set_variable(std::vector<std::string>& environment, std::string_view name,
                  std::string_view value);

}  // namespace drec
