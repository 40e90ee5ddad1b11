// drec in the place of a compiler's assembler: it instruments the text, and passes it on.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "drec/instrument.h"
#include "drec/result.h"

namespace drec::cli {

struct Assembler {
  std::string program;
  bool is_clang = false;  // Otherwise it takes the arguments of GNU as.
};

// Makes a new folder whose `as` is drec, for a compiler that this process starts with -B.
Result<std::filesystem::path> set_up_assembler_step(const InstrumentOptions& options,
                                                    const Assembler& assembler);

// `program` is how drec was called.
bool is_assembler_step(const std::filesystem::path& program);

// Returns only if it fails.
Result<int> run_assembler_step(std::span<const std::string> arguments);

}  // namespace drec::cli
