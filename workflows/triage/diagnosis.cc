#include "workflows/triage/diagnosis.h"

#include <fmt/format.h>

#include <algorithm>

#include "workflows/report/own_code.h"
#include "workflows/triage/recursion.h"
#include "workflows/triage/wrappers.h"

namespace drec::triaging {
namespace {

using origin::Frames;
using origin::Origin;
using Location = std::optional<StackFrame>;

std::string name_of(const std::string& path) { return std::filesystem::path{path}.filename(); }

// All copies of an inlined function or a template are one place.
std::string place_of(const Location& frame) {
  if (frame && frame->file && frame->line) {
    return fmt::format("{}:{}", std::filesystem::path{*frame->file}.lexically_normal().native(),
                       *frame->line);
  }
  if (!frame || !frame->module) return "?";
  return fmt::format("{}+{:#x}", name_of(*frame->module), frame->offset.value_or(0));
}

std::string places_of(std::span<const StackFrame> frames) {
  std::string places;
  for (const StackFrame& frame : frames) places += place_of(frame) + ' ';
  return places;
}

std::string mark(std::initializer_list<std::string_view> facts) {
  return fmt::format("{}", fmt::join(facts, "\n"));
}

std::string short_name(const StackFrame& frame) {
  const std::string name = function_of(frame);
  return name.empty() ? name_of(place_of(frame)) : name;
}

// " in parse (reader.c:12)"
std::string in(const Location& frame) {
  if (!frame) return "";
  const std::string place = name_of(frame->file && !frame->line ? *frame->file : place_of(frame));
  return frame->function ? fmt::format(" in {} ({})", short_name(*frame), place) : " at " + place;
}

Frames own_frames_of(const Frames& frames) {
  Frames own;
  for (std::size_t index = reporting::find_frame_past_runtime(frames).value_or(frames.size());
       index < frames.size(); ++index) {
    if (reporting::is_own_code(frames[index])) own.push_back(frames[index]);
  }
  return own;
}

using IsWrapper = bool (*)(const StackFrame&);

// A virtual destructor does the freeing for every delete of its class.
bool only_disposes(const StackFrame& frame) {
  return only_manages_memory(frame) || is_destructor(frame);
}

// The own frames out to the first that is no wrapper, but at least so many.
Frames path_past(IsWrapper is_wrapper, const Frames& frames, std::size_t fewest = 1) {
  Frames own = own_frames_of(frames);
  const auto caller = std::ranges::find_if_not(own, is_wrapper);
  const std::size_t count = caller == own.end() ? 0 : caller - own.begin() + 1;
  own.resize(std::min(own.size(), std::max(count, fewest)));
  return own;
}

Location caller_past(IsWrapper is_wrapper, const Frames& frames) {
  const Frames path = path_past(is_wrapper, frames);
  return path.empty() ? Location{} : Location{path.back()};
}

std::string place_of(const std::optional<CrashSite>& site) {
  return site ? place_of(site->location) : "";
}

bool is_too_large(std::string_view kind) {
  return kind == "out-of-memory" || kind == "allocation-size-too-big" || kind == "calloc-overflow";
}

// The stack of such a crash ends in a call of the allocator.
bool is_of_allocator(std::string_view kind) {
  return is_too_large(kind) || kind == "memory-leak" || kind == "double-free" || kind == "bad-free";
}

CrashSite site_of(std::string role, Frames stack, Location location = std::nullopt) {
  constexpr std::size_t kMostFrames = 64;
  if (!location) location = origin::own_frame_of(stack);
  stack.resize(std::min(stack.size(), kMostFrames));
  return {std::move(role), std::move(location), std::move(stack)};
}

class Doctor {
 public:
  explicit Doctor(const Evidence& evidence) : evidence_(evidence), kind_(evidence.kind) {
    crash_.kind = kind_;
    crash_.fault = site_of("crashed", frames_of(evidence.stack));
    if (kind_ == "abort" || kind_ == "uncaught-exception" || kind_ == "illegal-instruction") {
      crash_.fault.location = caller_past(only_gives_up, crash_.fault.stack);
    } else if (is_of_allocator(kind_)) {
      crash_.fault.location = caller_past(only_manages_memory, crash_.fault.stack);
    }
    fault_ = place_of(crash_.fault.location);
    if (evidence.origin) describe_origin(*evidence.origin);
  }

  Diagnosis diagnose(origin::Symbols& symbols) && {
    if (kind_ == "stack-overflow" && blame_recursion(symbols)) return {crash_, cause_};
    if (has_strayed()) {
      blame_bad_value();
    } else if (is_of_freed_memory(kind_)) {
      blame_free();
    } else {
      blame_place();
    }
    const std::string& detail = has_strayed() ? "" : evidence_.detail;
    crash_.title =
        crash_.kind + (detail.empty() ? "" : " (" + detail + ")") + in(crash_.fault.location);
    const std::optional<CrashSite>& second =
        crash_.deallocation || !has_strayed() ? crash_.deallocation : crash_.origin;
    if (second && second->location && place_of(second->location) != fault_) {
      crash_.title += ", " + second->role + in(second->location);
    }
    return {crash_, cause_};
  }

 private:
  void describe_origin(const Origin& origin) {
    if (!origin.store.empty()) {
      const Frames path = responsible_frames(origin);
      store_ = places_of(path);
      crash_.origin = site_of("stored", frames_of(origin.store),
                              path.empty() ? Location{} : Location{path.back()});
    } else if (!origin.birth.empty()) {
      crash_.origin = site_of("computed", frames_of(origin.birth));
    }
  }

  // What a sanitizer says of the memory at such an address is mere chance.
  bool has_strayed() const {
    if (!evidence_.origin) return false;
    const Origin& origin = *evidence_.origin;
    if (!is_overflow(kind_) && !is_of_freed_memory(kind_)) return true;
    const Range object{evidence_.object.start, evidence_.object.size + 1};
    return origin.value == Origin::Value::kOffset && !object.contains(origin.good_pointer);
  }

  // A null that is assigned in so many words is a state that each user must expect. One that was
  // passed along should not have been stored.
  bool is_store_to_blame(const Origin& origin) const {
    if (!origin.stores_pointer || store_.empty()) return false;
    if (origin.value != Origin::Value::kNull) return true;
    return !origin.stores_in_bulk && !origin.birth.empty() &&
           place_of(origin::own_frame_of(frames_of(origin.birth))) !=
               place_of(origin::own_frame_of(frames_of(origin.store)));
  }

  void blame_bad_value() {
    const Origin& origin = *evidence_.origin;
    if (origin.value == Origin::Value::kOffset) {
      crash_.kind = "wild-pointer";
      cause_.seeks = mark({"bounds", fault_, store_});
    }
    const bool is_pointer =
        origin.value != Origin::Value::kOffset && origin.value != Origin::Value::kDivisor;
    const std::string source =
        store_.empty() && is_pointer
            ? place_of(origin::own_frame_of(birth_as_seen_from(evidence_.stack, origin.birth)))
            : store_;
    cause_.ties = {mark({crash_.kind, is_store_to_blame(origin) ? "" : fault_, source})};
    if (store_.empty()) return;
    // Garbage that comes by one route to one store is one bug, also where it happens to be small.
    const std::string route = mark({"route", places_of(handed_down(origin.store, origin.birth)),
                                    place_of(origin::own_frame_of(frames_of(origin.birth)))});
    if (origin.value == Origin::Value::kWild) cause_.offers = {route};
    if (origin.value == Origin::Value::kNull) cause_.seeks = route;
  }

  void blame_free() {
    describe_memory();
    cause_.ties = {
        mark({"freed", fault_, place_of(crash_.deallocation), place_of(crash_.allocation)})};
    // The same pointer was left dangling by the same free, wherever it is used.
    if (!store_.empty() && !evidence_.origin->stores_in_bulk) {
      const Frames freed = path_past(only_disposes, evidence_.deallocation, 2);
      cause_.ties.push_back(mark({"dangling", places_of(freed), store_}));
    }
  }

  void blame_place() {
    describe_memory();
    const std::string block =
        evidence_.detail.empty() ? place_of(crash_.allocation) : evidence_.detail;
    const std::string family = is_overflow(kind_)    ? "overflow"
                               : is_too_large(kind_) ? "memory"
                                                     : kind_;
    cause_.ties = {mark({family, fault_, block})};
    if (is_overflow(kind_)) {
      cause_.offers = {mark({"bounds", fault_, store_}), mark({"bounds", fault_, ""})};
    } else if (kind_.ends_with("-param-overlap") || kind_ == "negative-size-param") {
      cause_.seeks = mark({"bounds", fault_, ""});
    }
  }

  void describe_memory() {
    if (const Frames& freed = evidence_.deallocation; !freed.empty()) {
      // A destructor that frees twice is that of a class which should not have been copied.
      const IsWrapper is_wrapper = kind_ == "double-free" ? only_manages_memory : only_disposes;
      crash_.deallocation = site_of("freed", freed, caller_past(is_wrapper, freed));
    }
    if (const Frames& made = evidence_.allocation; !made.empty()) {
      crash_.allocation = site_of("allocated", made, caller_past(only_manages_memory, made));
    }
  }

  bool blame_recursion(origin::Symbols& symbols) {
    constexpr std::size_t kMostNamed = 3;
    const Recursion recursion = find_recursion(evidence_.stack, symbols);
    if (recursion.functions.empty()) return false;
    std::vector<std::string> names;
    for (const auto& [function, frame] : recursion.functions) {
      cause_.ties.push_back(mark({"recursion", function}));
      if (names.size() < kMostNamed) names.push_back(short_name(frame));
    }
    crash_.fault =
        site_of("crashed", frames_of(recursion.cycle.empty() ? evidence_.stack : recursion.cycle),
                recursion.functions.begin()->second);
    crash_.title = fmt::format("{} by recursion through {}{}", kind_, fmt::join(names, ", "),
                               recursion.functions.size() > kMostNamed ? " and more" : "");
    return true;
  }

  const Evidence& evidence_;
  const std::string& kind_;
  std::string fault_;  // These two are places.
  std::string store_;
  Crash crash_;
  Cause cause_;
};

}  // namespace

Diagnosis diagnose(const Evidence& evidence, origin::Symbols& symbols) {
  return Doctor{evidence}.diagnose(symbols);
}

bool ends_in_wrapper(const Evidence& evidence) {
  const auto is_within = [](IsWrapper is_wrapper, const Frames& frames) {
    const Location innermost = origin::own_frame_of(frames);
    return innermost && is_wrapper(*innermost);
  };
  return is_within(only_disposes, evidence.deallocation) ||
         is_within(only_manages_memory, evidence.allocation) ||
         (is_of_allocator(evidence.kind) &&
          is_within(only_manages_memory, frames_of(evidence.stack)));
}

std::string symptom_of(const Run& run, origin::Symbols& symbols) {
  constexpr GuestAddress kNearNull{0x10000};
  const Evidence evidence = evidence_from(run, symbols);
  if (evidence.kind == "stack-overflow") return evidence.kind;
  const bool is_null = run.complaint && run.complaint->address < kNearNull;
  return mark({evidence.kind, evidence.detail, is_null ? "null" : "",
               place_of(origin::own_frame_of(frames_of(evidence.stack))),
               place_of(origin::own_frame_of(evidence.deallocation))});
}

}  // namespace drec::triaging
