// Fails inside the C++ library: by an exception, or with an argument by a deadlock.
#include <array>
#include <mutex>
#include <vector>

namespace shop {

struct Shelf {
  std::vector<int> prices;
  std::array<std::mutex, 3> locks;

  int price(std::size_t item) const {
    return prices.at(item);  // throw
  }
};

Shelf shelf;

}  // namespace shop

int main(int argc, char** /*argv*/) {
  if (argc == 1) return shop::shelf.price(7);
  const std::lock_guard<std::mutex> first{shop::shelf.locks[2]};
  const std::lock_guard<std::mutex> second{shop::shelf.locks[2]};  // relock
}
