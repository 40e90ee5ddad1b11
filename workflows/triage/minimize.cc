#include "workflows/triage/minimize.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/error.h"
#include "logformat/chunk.h"

namespace drec::triaging {
namespace {

// In glances.
constexpr int kBudget = 5000;
constexpr int kCostOfCheck = 15;
constexpr int kCostOfHang = 100;

// A record that says how long it is.
struct Shape {
  std::size_t before;  // The bytes ahead of its length,
  std::size_t width;   // those of the length,
  std::size_t other;   // and the rest that the length does not count.
};
constexpr Shape kShapes[] = {{1, 1, 0}, {0, 1, 0}, {2, 1, 0}, {1, 2, 0}, {0, 2, 0}, {2, 2, 0},
                             {1, 4, 0}, {0, 4, 0}, {4, 4, 0}, {0, 4, 4}, {0, 4, 8}};

// Of the records that may start there, in either byte order. The likeliest come first.
std::vector<std::size_t> record_sizes(ByteView bytes) {
  std::vector<std::size_t> sizes;
  for (const auto [before, width, other] : kShapes) {
    if (before + width > bytes.size()) continue;
    std::size_t little = 0, big = 0;
    for (std::size_t index = 0; index < width; ++index) {
      little |= std::size_t{bytes[before + index]} << (8 * index);
      big = big << 8 | bytes[before + index];
    }
    for (const std::size_t length : {little, big}) {
      const std::size_t size = before + width + other + length;
      if (size <= bytes.size()) sizes.push_back(size);
    }
  }
  return sizes;
}

class Minimizer {
 public:
  Minimizer(Bytes input, const Judges& judges) : best_(std::move(input)), judges_(judges) {}

  // The cheap passes come first, and leave little for the others.
  Result<Bytes> run() && {
    for (std::size_t size = SIZE_MAX; best_.size() < size && budget_ > 0;) {
      size = best_.size();
      for (const Pass pass : {&Minimizer::cut_end, &Minimizer::cut_large_pieces,
                              &Minimizer::cut_records, &Minimizer::cut_small_pieces,
                              &Minimizer::shorten_fields, &Minimizer::cut_any_short_piece}) {
        DREC_TRY(run_checked(pass));
      }
    }
    return std::move(best_);
  }

 private:
  using Pass = Result<> (Minimizer::*)();

  static constexpr std::size_t kLargePieces = 16;

  // Glances are trusted until a pass has slipped into another bug.
  Result<> run_checked(Pass pass) {
    Bytes checked = best_;
    DREC_TRY((this->*pass)());
    if (checks_each_ || best_ == checked || DREC_TRY(check(best_))) return {};
    best_ = std::move(checked);
    checks_each_ = true;
    return (this->*pass)();
  }

  Result<> cut_end() {
    for (std::size_t size = std::bit_floor(best_.size()); size > 0; size /= 2) {
      if (size <= best_.size()) DREC_TRY(cut(best_.size() - size, size));
    }
    return {};
  }

  Result<> cut_large_pieces() { return cut_pieces(best_.size() / 2, best_.size() / kLargePieces); }
  Result<> cut_small_pieces() { return cut_pieces(best_.size() / kLargePieces + 1, 0); }

  Result<> cut_pieces(std::size_t largest, std::size_t too_small) {
    for (std::size_t size = std::bit_floor(largest); size > too_small; size /= 2) {
      for (std::size_t at = 0; at + size <= best_.size() && budget_ > 0;) {
        if (!DREC_TRY(cut(at, size))) at += size;
      }
    }
    return {};
  }

  // It gives up on a large input that has none, and leaves some of the budget for other passes.
  Result<> cut_records() {
    const int reserve = budget_ / 2;
    for (std::size_t at = 0; at < best_.size() && budget_ > reserve;) {
      if (!DREC_TRY(cut_record_at(at))) ++at;
    }
    return {};
  }

  Result<bool> cut_record_at(std::size_t at) {
    const ByteView rest = ByteView{best_}.subspan(at);
    std::vector<std::size_t> sizes = record_sizes(rest);
    // What lies before the next byte of the same value may be a line, a word or a tagged record.
    const auto next = std::find(rest.begin() + 1, rest.end(), rest.front());
    if (next != rest.end()) sizes.push_back(next - rest.begin());
    for (const std::size_t size : sizes) {
      if (DREC_TRY(cut(at, size))) return true;
    }
    return false;
  }

  // Takes bytes from the end of a field, and as much from the byte that may count them.
  Result<> shorten_fields() {
    for (std::size_t at = 0; at < best_.size() && budget_ > 0; ++at) {
      if (at + best_[at] >= best_.size()) continue;
      for (std::uint8_t less = std::bit_floor(best_[at]); less > 0; less /= 2) {
        if (less > best_[at]) continue;
        Bytes candidate = without(at + 1 + best_[at] - less, less);
        candidate[at] -= less;
        DREC_TRY(offer(std::move(candidate)));
      }
    }
    return {};
  }

  Result<> cut_any_short_piece() {
    constexpr std::size_t kLongest = 16;
    constexpr std::size_t kLargestToSearch = 128;
    for (std::size_t at = 0; at < best_.size() && best_.size() <= kLargestToSearch; ++at) {
      for (std::size_t size = 2; size <= kLongest && at + size <= best_.size(); ++size) {
        if (DREC_TRY(cut(at, size))) size = 1;
      }
    }
    return {};
  }

  Bytes without(std::size_t at, std::size_t size) const {
    Bytes rest{best_.begin(), best_.begin() + at};
    rest.insert(rest.end(), best_.begin() + at + size, best_.end());
    return rest;
  }

  Result<bool> cut(std::size_t at, std::size_t size) { return offer(without(at, size)); }

  Result<bool> offer(Bytes candidate) {
    const std::uint64_t hash = logformat::checksum(candidate);
    if (budget_ <= 0 || refused_.contains(hash)) return false;
    const Likeness likeness = DREC_TRY(judges_.glance(candidate));
    budget_ -= likeness == Likeness::kHangs ? kCostOfHang : 1;
    if (likeness != Likeness::kAlike || (checks_each_ && !DREC_TRY(check(candidate)))) {
      refused_.insert(hash);
      return false;
    }
    best_ = std::move(candidate);
    return true;
  }

  Result<bool> check(const Bytes& candidate) {
    budget_ -= kCostOfCheck;
    return judges_.is_same_bug(candidate);
  }

  Bytes best_;
  const Judges& judges_;
  std::set<std::uint64_t> refused_;
  int budget_ = kBudget;
  bool checks_each_ = false;
};

}  // namespace

Result<Bytes> minimize(Bytes input, const Judges& judges) {
  return Minimizer{std::move(input), judges}.run();
}

}  // namespace drec::triaging
