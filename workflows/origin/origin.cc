#include "workflows/origin/origin.h"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "base/error.h"
#include "workflows/origin/last_writer.h"
#include "workflows/report/own_code.h"

namespace drec::origin {
namespace {

using Value = Origin::Value;
using Kind = Derivation::Kind;

constexpr std::uint64_t kNeverMapped = 0x10000;  // The usual vm.mmap_min_addr.
constexpr std::size_t kDeepestStack = 64;
constexpr int kMostHops = 200;

// What makes a pointer a good one.
struct Standard {
  int protection = PROT_READ;
  bool has_shadow = false;
  Range freed_block{};
};

// Follows one value back from hand to hand.
class Trace {
 public:
  Trace(Scene& scene, Standard standard) : scene_(scene), standard_(standard) {}

  Result<std::optional<Origin>> of_pointer(const Derivation& derivation) {
    origin_.value = standard_.freed_block.empty() ? Value::kWild : Value::kFreed;
    return follow(choose(derivation));
  }

  Result<std::optional<Origin>> of_divisor(const Holder& divisor) {
    origin_.value = Value::kDivisor;
    return follow(divisor);
  }

 private:
  bool follows_pointer() const {
    return origin_.value != Value::kOffset && origin_.value != Value::kDivisor;
  }

  Result<std::optional<Origin>> follow(std::optional<Holder> holder) {
    for (int hops = 0; holder; ++hops) {
      if (holder->is_memory() && !keeps_to_frame() && !passes_load()) break;
      note_value(*holder);
      if (hops == kMostHops || !DREC_TRY(go_back_to_writer(scene_, *holder))) {
        return conclude(std::move(first_load_), copies_.empty() ? nullptr : &copies_.back());
      }
      if (scene_.instruction().flow == Flow::kSystemCall) return conclude_with_input();
      if (is_conditional_move(scene_.instruction()) && value_of(*holder) == value_) {
        // This is where a search has failed. The null itself may have been made anywhere.
        if (origin_.value == Value::kNull && !origin_.store.empty()) break;
        continue;
      }
      const Derivation derivation = derive(scene_.instruction(), scene_.registers(), *holder);
      if (holder->is_memory() && origin_.store.empty() && !keeps_to_frame()) {
        if (is_overwritten_in_parts(*holder)) return conclude_with_overwrite();
        note_store(derivation);
      }
      holder = choose(derivation);
    }
    return conclude(stack(), copies_.empty() ? nullptr : &copies_.back());
  }

  // The trace ends at a load, unless the store behind it is what it looks for.
  bool passes_load() {
    if (origin_.store.empty()) {
      if (first_load_.empty()) first_load_ = stack();
      return true;
    }
    if (!is_library(origin_.store) || !is_library(stack())) return false;
    copies_.push_back(std::exchange(origin_.store, {}));
    return true;
  }

  void note_value(const Holder& holder) {
    const std::optional<std::uint64_t> value = value_of(holder);
    if (!value) return;
    value_ = *value;
    if (is_value_exact_ && origin_.store.empty() && follows_pointer() &&
        origin_.value != Value::kFreed) {
      origin_.value = value_ < kNeverMapped ? Value::kNull : Value::kWild;
    }
  }

  bool is_in_allocator() const {
    return origin_.value == Value::kFreed && GuestAddress{value_} == standard_.freed_block.start &&
           is_library(stack());
  }

  void note_store(const Derivation& derivation) {
    origin_.store = stack();
    origin_.stores_pointer = follows_pointer();
    origin_.stores_in_bulk = derivation.kind == Kind::kOpaque ||
                             (derivation.kind == Kind::kCopy &&
                              derivation.terms.front().holder.kind != Holder::Kind::kRegister);
  }

  bool is_overwritten_in_parts(const Holder& holder) const {
    const GuestInstruction store = scene_.instruction();
    return follows_pointer() && !store.is_repeated &&
           std::ranges::any_of(store.accesses(scene_.registers(), 1), [&](const Access& access) {
             return access.writes && access.bytes.size < holder.bytes.size;
           });
  }

  // Bytes that never were a pointer. The last to copy them has put them where one belongs.
  std::optional<Origin> conclude_with_overwrite() {
    copies_.push_back(stack());
    return conclude({}, &copies_.front());
  }

  std::optional<Origin> conclude_with_input() {
    if (!origin_.store.empty()) return conclude(stack(), nullptr);
    return follows_pointer() ? conclude_with_overwrite() : conclude(first_load_, nullptr);
  }

  std::optional<Origin> conclude(CallStack birth, const CallStack* copy) {
    if (origin_.store.empty() && copy != nullptr) {
      origin_.store = *copy;
      origin_.stores_pointer = follows_pointer();
      origin_.stores_in_bulk = true;
    }
    origin_.birth = std::move(birth);
    return std::move(origin_);
  }

  // The term that is to blame. Nothing if the value is born here.
  std::optional<Holder> choose(const Derivation& derivation) {
    if (derivation.kind == Kind::kConstant || derivation.kind == Kind::kOpaque) return std::nullopt;
    const Holder& first = derivation.terms.front().holder;
    if (derivation.kind == Kind::kCopy) return first;
    if (derivation.constant == kShadowOffset) {
      is_in_shadow_ = true;
      return derivation.terms.back().holder;
    }
    const bool is_counter = !computations_.insert(scene_.registers().ip()).second;
    if (is_counter || is_in_allocator()) return std::nullopt;
    if (derivation.kind == Kind::kTransform) {
      is_value_exact_ &= std::exchange(is_in_shadow_, false);
      return first;
    }
    if (follows_pointer() && !is_in_shadow_) return choose_summand(derivation);
    return derivation.terms.size() == 1 ? std::optional{first} : std::nullopt;
  }

  std::optional<Holder> choose_summand(const Derivation& sum) {
    std::optional<Holder> pointer;
    std::uint64_t largest = 0;
    for (const Term& term : sum.terms) {
      const std::uint64_t value = value_of(term.holder).value_or(0);
      if (!term.may_be_pointer) continue;
      if (is_good(GuestAddress{value})) {
        const Term& other = &term == &sum.terms.front() ? sum.terms.back() : sum.terms.front();
        return blame_offset(value, &other == &term ? std::nullopt : std::optional{other.holder});
      }
      // Between a null pointer and a small index, the pointer is the one that is zero.
      if (!pointer || (largest < kNeverMapped && value == 0 && largest != 0) ||
          (value >= kNeverMapped && value > largest)) {
        pointer = term.holder;
        largest = value;
      }
    }
    // The address of an array in a program that is linked to a fixed place.
    if (!pointer || is_good(GuestAddress{sum.constant})) {
      return blame_offset(sum.constant, sum.terms.back().holder);
    }
    return pointer;
  }

  std::optional<Holder> blame_offset(std::uint64_t good_pointer, std::optional<Holder> offset) {
    origin_.value = Value::kOffset;
    origin_.good_pointer = GuestAddress{good_pointer};
    origin_.addition = stack();
    if (origin_.store.empty()) first_load_.clear();
    return offset;
  }

  bool is_good(GuestAddress pointer) const {
    if (standard_.freed_block.contains(pointer) || !scene_.allows(pointer, standard_.protection)) {
      return false;
    }
    if (!standard_.has_shadow) return true;
    // 0 if all 8 bytes may be used, and otherwise how many, or a mark above 127.
    const std::uint64_t usable =
        scene_.read({GuestAddress{kShadowOffset + pointer.value() / 8}, 1}).value_or(0);
    return usable == 0 || (usable < 8 && pointer.value() % 8 < usable);
  }

  std::optional<std::uint64_t> value_of(const Holder& holder) const {
    return holder.is_memory() ? scene_.read(holder.bytes) : holder.value_in(scene_.registers());
  }

  bool keeps_to_frame() const {
    return origin::keeps_to_frame(scene_.instruction(), scene_.registers(),
                                  scene_.stack(1).front().end);
  }

  CallStack stack() const { return scene_.stack(kDeepestStack); }

  static bool is_library(const CallStack& stack) {
    return reporting::find_frame_past_runtime(frames_of(stack)) != 0U;
  }

  Scene& scene_;
  const Standard standard_;
  Origin origin_;
  CallStack first_load_;
  std::vector<CallStack> copies_;  // The stores that proved to be copies, the latest first.
  std::set<GuestAddress> computations_;
  std::uint64_t value_ = 0;
  bool is_value_exact_ = true;  // The holder has the pointer, and not just what it was made from.
  bool is_in_shadow_ = false;
};

bool is_memory_fault(const item::Signal& signal) {
  return signal.origin == item::Signal::Origin::kFault &&
         (signal.number == SIGSEGV || signal.number == SIGBUS);
}

}  // namespace

// A number or an address from the input is handed down through the whole parser, by any route.
Frames responsible_frames(const Origin& origin) {
  constexpr std::size_t kSetterAndCaller = 2;
  if (!origin.stores_pointer) return handed_down(origin.store, {});
  Frames path = handed_down(origin.store, origin.birth);
  if (origin.value == Value::kNull) {
    // A compiler loads a constant wherever it likes, and gives it the line of its neighbours.
    const bool is_inlined =
        !origin.birth.empty() && origin.birth.front().end == origin.store.front().end;
    if (is_inlined && path.size() > kSetterAndCaller) path.resize(kSetterAndCaller);
    return path;
  }
  // An addition is often given the line of the inlined setter, but not so the load of its offset.
  const bool is_loaded_nearby =
      origin.addition.empty() ||
      (!origin.birth.empty() && origin.birth.front().end == origin.addition.front().end);
  if (path.size() <= kSetterAndCaller && is_loaded_nearby) return path;
  return handed_down(origin.store, origin.addition);
}

Result<> undo_wild_jump(Scene& scene, const item::Signal& signal) {
  if (is_memory_fault(signal) && !scene.allows(scene.registers().ip(), PROT_EXEC)) {
    DREC_TRY(scene.step(Direction::kBackward));
  }
  return {};
}

Result<std::optional<Origin>> trace_fault(Scene& scene, const item::Signal& signal) {
  const GuestInstruction instruction = scene.instruction();
  if (signal.number == SIGFPE) {
    const std::optional<Holder> divisor = find_divisor(instruction, scene.registers());
    if (divisor) return Trace{scene, {}}.of_divisor(*divisor);
  }
  if (!is_memory_fault(signal)) return {std::nullopt};
  const std::vector<Access> accesses = instruction.accesses(scene.registers(), 1);
  for (std::size_t index = 0; index < accesses.size(); ++index) {
    const Range bytes = accesses[index].bytes;
    const int needed = accesses[index].writes ? PROT_WRITE : PROT_READ;
    if (!scene.allows(bytes.start, needed) || !scene.allows(bytes.end() - 1, needed)) {
      return Trace{scene, {needed}}.of_pointer(derive_address(instruction, index));
    }
  }
  const std::optional<Holder> target = find_target(instruction, scene.registers());
  if (!target) return {std::nullopt};
  return Trace{scene, {PROT_EXEC}}.of_pointer({Kind::kCopy, {{*target}}});
}

Result<std::optional<Origin>> trace_refusal(Scene& scene, Direction direction,
                                            const Refusal& refusal) {
  constexpr std::uint64_t kWidestAccess = 64;  // The report names its first bad byte.
  const auto passes_address = [&](const Registers& registers, const MemoryReader&) {
    return refusal.address.value() - *first_argument().value_in(registers) < kWidestAccess;
  };
  if (!DREC_TRY(scene.go_to_any(direction, possible_calls_before(refusal.return_address),
                                passes_address)))
    return {std::nullopt};
  return Trace{scene, {PROT_READ, /*has_shadow=*/true, refusal.freed_block}}.of_pointer(
      {Kind::kCopy, {{first_argument()}}});
}

}  // namespace drec::origin
