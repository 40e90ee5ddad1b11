#include "replayer/inspect/source_frames.h"

#include <cxxabi.h>
#include <dwarf.h>

#include <filesystem>
#include "replayer/inspect/dwarf_number.h"

namespace drec {
namespace {

constexpr int kMaxNesting = 512;

bool is_mangled(const std::optional<std::string>& name) { return name && name->starts_with("_Z"); }

std::optional<std::string> demangled(const std::optional<std::string>& name) {
  return name ? std::optional{demangle(*name)} : std::nullopt;
}

std::optional<std::string> text_of(Dwarf_Die& entry, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&entry, name, &attribute));
  return text == nullptr ? std::nullopt : std::optional<std::string>{text};
}

// A mangled name tells the scope and the parameters. In C, other names are only internal aliases.
std::optional<std::string> name_of(Dwarf_Die& function, std::optional<std::string> symbol) {
  if (auto name = text_of(function, DW_AT_linkage_name); is_mangled(name)) return name;
  if (is_mangled(symbol)) return symbol;
  if (auto name = text_of(function, DW_AT_name)) return name;
  return symbol;
}

std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Dwarf_Addr address) {
  Dwarf_Die entry;
  if (dwarf_addrdie(dwarf, address, &entry) != nullptr && dwarf_haspc(&entry, address) > 0) {
    return entry;
  }
  // That lookup needs .debug_aranges, which clang does not write.
  Dwarf_CU* unit = nullptr;
  while (dwarf_get_units(dwarf, unit, &unit, nullptr, nullptr, &entry, nullptr) == 0) {
    if (dwarf_haspc(&entry, address) > 0) return entry;
  }
  return std::nullopt;
}

// Appends the functions under `parent` that cover the address, innermost first. Entries without
// code are searched too: namespaces hold functions, and so do the classes within other functions.
bool find_functions(Dwarf_Die& parent, Dwarf_Addr address, int depth,
                    std::vector<Dwarf_Die>& functions) {
  Dwarf_Die child;
  if (depth == kMaxNesting || dwarf_child(&parent, &child) != 0) return false;
  do {
    const bool found_below = find_functions(child, address, depth + 1, functions);
    const int tag = dwarf_tag(&child);
    const bool covers = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) &&
                        dwarf_haspc(&child, address) > 0;
    if (covers) functions.push_back(child);
    if (covers || found_below) return true;
  } while (dwarf_siblingof(&child, &child) == 0);
  return false;
}

StackFrame at_line(Dwarf_Die& unit, const char* file, int line) {
  StackFrame frame;
  if (line > 0) frame.line = line;
  if (file == nullptr) return frame;
  const std::filesystem::path folder = text_of(unit, DW_AT_comp_dir).value_or("");
  frame.file = folder.is_absolute() ? (folder / file).string() : file;
  return frame;
}

StackFrame at_address(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  if (dwarf_lineno(row, &line) != 0) return {};
  return at_line(unit, dwarf_linesrc(row, nullptr, nullptr), line);
}

StackFrame at_call_of(Dwarf_Die& unit, Dwarf_Die& inlined) {
  const std::optional<Dwarf_Word> index = number_of(inlined, DW_AT_call_file);
  Dwarf_Files* files = nullptr;
  const bool known = index && dwarf_getsrcfiles(&unit, &files, nullptr) == 0;
  return at_line(unit, known ? dwarf_filesrc(files, *index, nullptr, nullptr) : nullptr,
                 static_cast<int>(number_of(inlined, DW_AT_call_line).value_or(0)));
}

}  // namespace

std::string demangle(const std::string& name) {
  if (!is_mangled(name)) return name;
  const std::unique_ptr<char, void (*)(void*)> text{
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free};
  return text ? text.get() : name;
}

std::vector<StackFrame> source_frames(const ElfModule& module, std::uint64_t address) {
  std::vector<StackFrame> frames(1);
  std::optional<std::string> outermost = module.symbol_at(address);
  const std::optional<ElfModule::DebugInfo> info = module.debug_info();
  if (auto unit = info ? unit_at(info->dwarf, address - info->bias) : std::nullopt) {
    frames.back() = at_address(*unit, address - info->bias);
    std::vector<Dwarf_Die> functions;
    find_functions(*unit, address - info->bias, 0, functions);
    for (Dwarf_Die& function : functions) {
      if (dwarf_tag(&function) == DW_TAG_subprogram) {
        outermost = name_of(function, outermost);
        break;
      }
      frames.back().function = demangled(name_of(function, std::nullopt));
      frames.push_back(at_call_of(*unit, function));
    }
  }
  frames.back().function = demangled(outermost);
  return frames;
}

}  // namespace drec
