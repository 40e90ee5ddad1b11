// The step by which `drec cc` adds an execution hash to a program. It is there for the drec program
// alone: nothing in this folder is part of the API, and any release may change it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drec {

enum class Compiler { kGcc, kClang };

enum class HashKind {
  kPath,   ///< Every basic block, in order.
  kEdges,  ///< How often each edge between blocks ran.
};

struct InstrumentOptions {
  HashKind hash = HashKind::kPath;
  bool for_library = false;  ///< Slower, but the object can go into a shared library too.
};

/// What must follow all other flags of the compiler, for its assembly text to be instrumented.
std::vector<std::string> instrumentation_flags(Compiler compiler);

/// Gives text for the GNU assembler. Text that was not compiled with those flags stays as
/// it is.
std::string instrument_assembly(std::string_view text, const InstrumentOptions& options = {});

}  // namespace drec
