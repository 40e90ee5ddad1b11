// Builds an array of 20,000 small objects, then dumps and parses it 15 times. Mostly calls.
#include <cstdio>
#include <nlohmann/json.hpp>
#include <string>

int main() try {
  nlohmann::json array = nlohmann::json::array();
  for (int index = 0; index < 20'000; ++index) {
    array.push_back({{"id", index},
                     {"name", "item " + std::to_string(index)},
                     {"weight", index * 0.37},
                     {"tags", {index % 7, index % 3 == 0, "new"}}});
  }
  std::size_t total = 0;
  for (int round = 0; round < 15; ++round) {
    const std::string text = array.dump();
    total += text.size() + nlohmann::json::parse(text).size();
  }
  std::printf("%zu\n", total);
} catch (const std::exception&) {
  return 1;
}
