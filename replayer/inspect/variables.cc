#include "replayer/inspect/variables.h"

#include <dwarf.h>
#include <fmt/core.h>

#include <string_view>
#include <vector>

#include "replayer/inspect/dwarf_number.h"
#include "replayer/inspect/source_frames.h"

namespace drec {
namespace {

constexpr int kMaxTypeNesting = 64;

std::vector<Dwarf_Die> children_of(Dwarf_Die& parent) {
  std::vector<Dwarf_Die> children;
  Dwarf_Die child;
  for (int end = dwarf_child(&parent, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    children.push_back(child);
  }
  return children;
}

std::optional<std::uint64_t> fixed_address(Dwarf_Die& variable) {
  Dwarf_Attribute location;
  Dwarf_Op* operations = nullptr;
  std::size_t count = 0;
  if (dwarf_attr(&variable, DW_AT_location, &location) == nullptr ||
      dwarf_getlocation(&location, &operations, &count) != 0 || count != 1) {
    return std::nullopt;
  }
  if (operations->atom == DW_OP_addr) return operations->number;
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  if (operations->atom != DW_OP_addrx ||
      dwarf_getlocation_attr(&location, operations, &indexed) != 0 ||
      dwarf_formaddr(&indexed, &address) != 0) {
    return std::nullopt;
  }
  return address;
}

void collect(Dwarf_Die& scope, int depth, std::uint64_t bias,
             std::map<std::uint64_t, Dwarf_Die>& entries) {
  if (depth == kMaxTypeNesting) return;
  for (Dwarf_Die& entry : children_of(scope)) {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_variable) {
      if (const auto address = fixed_address(entry)) entries.emplace(*address + bias, entry);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block) {
      collect(entry, depth + 1, bias, entries);
    }
  }
}

struct Type {
  Dwarf_Die entry;
  Dwarf_Word size = 0;
};

std::optional<Type> type_of(Dwarf_Die& entry) {
  Dwarf_Attribute attribute;
  Type type{};
  if (!dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type.entry) ||
      dwarf_peel_type(&type.entry, &type.entry) != 0 ||
      dwarf_aggregate_size(&type.entry, &type.size) != 0 || type.size == 0) {
    return std::nullopt;
  }
  return type;
}

// Goes from a variable down to the part of it that holds a byte.
struct Descent {
  std::string path;
  Dwarf_Word offset = 0;

  std::optional<Type> into_element(Type array) {
    Dwarf_Word stride = array.size;
    for (Dwarf_Die& dimension : children_of(array.entry)) {
      const Dwarf_Word count =
          number_of(dimension, DW_AT_count)
              .value_or(number_of(dimension, DW_AT_upper_bound).value_or(0) + 1);
      if (count == 0 || count > stride) return std::nullopt;
      stride /= count;
      path += fmt::format("[{}]", offset / stride);
      offset %= stride;
    }
    return type_of(array.entry);
  }

  // It ends at the library's own members, whose names are reserved, but passes through std::array.
  std::optional<Type> into_member(Type record) {
    for (Dwarf_Die& member : children_of(record.entry)) {
      const std::optional<Dwarf_Word> start = number_of(member, DW_AT_data_member_location);
      std::optional<Type> type = start ? type_of(member) : std::nullopt;
      const bool is_empty_base =
          type && type->size == 1 && dwarf_tag(&member) == DW_TAG_inheritance;
      if (!type || is_empty_base || offset - *start >= type->size) continue;
      const char* given = dwarf_diename(&member);
      const std::string_view name = given == nullptr ? "" : given;
      if (name.starts_with("__") || name.starts_with("_M_")) {
        if (name.find("_elems") == std::string_view::npos) return std::nullopt;
      } else if (!name.empty()) {
        path += fmt::format(".{}", name);
      }
      offset -= *start;
      return type;
    }
    return std::nullopt;
  }
};

std::string path_within(Dwarf_Die& variable, Dwarf_Word offset) {
  Descent descent{"", offset};
  std::optional<Type> type = type_of(variable);
  for (int depth = 0; type && depth < kMaxTypeNesting; ++depth) {
    const int tag = dwarf_tag(&type->entry);
    if (tag == DW_TAG_array_type) {
      type = descent.into_element(*type);
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type) {
      type = descent.into_member(*type);
    } else {
      break;
    }
  }
  return descent.path;
}

}  // namespace

std::optional<std::string> Variables::name_object(std::uint64_t address, std::uint64_t size) {
  const std::optional<ElfModule::Symbol> symbol = module_.symbol_around(address);
  if (!symbol) return std::nullopt;
  std::string name = demangle(symbol->name);
  if (std::optional<Dwarf_Die> entry = entry_at(address - symbol->offset)) {
    // In C, the symbol of a function's static variable has a suffix or a prefix.
    const char* declared = dwarf_diename(&*entry);
    if (name == symbol->name && declared != nullptr) name = declared;
    return name + path_within(*entry, symbol->offset);
  }
  if (symbol->size <= size || symbol->offset == 0) return name;
  return fmt::format("{}+{:#x}", name, symbol->offset);
}

std::optional<Dwarf_Die> Variables::entry_at(std::uint64_t address) {
  if (!entries_) {
    entries_.emplace();
    const std::optional<ElfModule::DebugInfo> info = module_.debug_info();
    Dwarf_CU* unit = nullptr;
    Dwarf_Die root;
    while (info &&
           dwarf_get_units(info->dwarf, unit, &unit, nullptr, nullptr, &root, nullptr) == 0) {
      collect(root, 0, info->bias, *entries_);
    }
  }
  const auto found = entries_->find(address);
  return found == entries_->end() ? std::nullopt : std::optional{found->second};
}

}  // namespace drec
