// Things that are dear to make, kept for whichever thread needs one next.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <mutex>

namespace drec::logformat {

template <typename T>
class Shelf {
 public:
  // It goes back when it is let go of, which must be before the shelf's end.
  using Loan = std::unique_ptr<T, std::function<void(T*)>>;

  // The arguments are for making one, if there is none.
  template <typename... Args>
  Loan borrow(const Args&... arguments) {
    std::unique_ptr<T> thing = take();
    if (!thing) thing = std::make_unique<T>(arguments...);
    return {thing.release(), [this](T* back) { put(std::unique_ptr<T>{back}); }};
  }

 private:
  static constexpr std::size_t kMostKept = 8;

  std::unique_ptr<T> take() {
    const std::lock_guard lock{mutex_};
    return count_ == 0 ? nullptr : std::move(kept_[--count_]);
  }

  void put(std::unique_ptr<T> thing) {
    const std::lock_guard lock{mutex_};
    if (count_ < kMostKept) kept_[count_++] = std::move(thing);
  }

  std::mutex mutex_;
  std::array<std::unique_ptr<T>, kMostKept> kept_;
  std::size_t count_ = 0;
};

}  // namespace drec::logformat
