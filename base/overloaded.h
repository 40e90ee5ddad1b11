// Several lambdas as one visitor: a new alternative does not compile until it is handled.
#pragma once

namespace drec {

template <typename... Handlers>
struct Overloaded : Handlers... {
  using Handlers::operator()...;
};

template <typename... Handlers>
Overloaded(Handlers...) -> Overloaded<Handlers...>;

}  // namespace drec
