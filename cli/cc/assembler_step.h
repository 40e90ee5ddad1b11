// drec in the place of a compiler's assembler: it instruments the text, and passes it on.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "drec/detail/instrument.h"
#include "drec/result.h"

namespace drec::cli {

// Makes a new folder whose `as` is drec, for a compiler that this process starts.
Result<std::filesystem::path> set_up_assembler_step(const InstrumentOptions& options,
                                                    const std::string& real_assembler);

// `program` is how drec was called.
bool is_assembler_step(const std::filesystem::path& program);

// Returns only if it fails.
Result<int> run_assembler_step(std::span<const std::string> arguments);

}  // namespace drec::cli
