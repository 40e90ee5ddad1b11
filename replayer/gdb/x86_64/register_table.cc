#include "replayer/gdb/x86_64/register_table.h"

#include <fmt/core.h>

#include <initializer_list>
#include <utility>

#include "replayer/gdb/x86_64/register_file.h"

namespace drec::gdb {
namespace {

using Rows = std::vector<RegisterRow>;

// gdb knows a feature by its name, and requires certain registers of it. Types are local to one.
struct Feature {
  std::string_view name;
  std::string types;
  Rows rows;
};

constexpr Component kXmm{1, 256}, kUpperYmm{2, 256}, kMasks{5, 64}, kUpperZmm{6, 512},
    kHighZmm{7, 1024};

RegisterRow general(const char* name, std::uint64_t Registers::*member,
                    std::string_view type = "int64", std::size_t size = 8) {
  return {name, size, type, Source::kGeneral, member};
}

struct Series {
  std::string_view name;  // With {} for the number.
  std::size_t first, count, size;
  std::string_view type;
  Component component;
  std::size_t offset, stride;
};

Rows with(Rows rows, std::initializer_list<Series> all) {
  for (const Series& each : all) {
    for (std::size_t i = 0; i < each.count; ++i) {
      rows.push_back({fmt::format(fmt::runtime(each.name), each.first + i), each.size, each.type,
                      Source::kComponent, nullptr, each.component, each.offset + i * each.stride,
                      each.size});
    }
  }
  return rows;
}

std::string flags_type(std::string_view id,
                       std::initializer_list<std::pair<std::string_view, int>> bits) {
  std::string xml = fmt::format(R"(<flags id="{}" size="4">)", id);
  for (const auto& [name, bit] : bits) {
    xml += fmt::format(R"(<field name="{0}" start="{1}" end="{1}"/>)", name, bit);
  }
  return xml + "</flags>";
}

// The ways to read an XMM register, under the names that gdb's users know.
std::string xmm_type() {
  struct View {
    std::string_view name, element;
    int count;
  };
  constexpr View kViews[] = {{"v4_float", "ieee_single", 4}, {"v2_double", "ieee_double", 2},
                             {"v16_int8", "int8", 16},       {"v8_int16", "int16", 8},
                             {"v4_int32", "int32", 4},       {"v2_int64", "int64", 2}};
  std::string vectors, fields;
  for (const auto& [name, element, count] : kViews) {
    vectors += fmt::format(R"(<vector id="{}" type="{}" count="{}"/>)", name, element, count);
    fields += fmt::format(R"(<field name="{0}" type="{0}"/>)", name);
  }
  return fmt::format(R"({}<union id="vec128">{}<field name="uint128" type="uint128"/></union>)",
                     vectors, fields);
}

Feature core_feature() {
  using R = Registers;
  // clang-format off
  Rows rows = with({
      general("rax", &R::rax), general("rbx", &R::rbx), general("rcx", &R::rcx),
      general("rdx", &R::rdx), general("rsi", &R::rsi), general("rdi", &R::rdi),
      general("rbp", &R::rbp, "data_ptr"), general("rsp", &R::rsp, "data_ptr"),
      general("r8", &R::r8),   general("r9", &R::r9),   general("r10", &R::r10),
      general("r11", &R::r11), general("r12", &R::r12), general("r13", &R::r13),
      general("r14", &R::r14), general("r15", &R::r15), general("rip", &R::rip, "code_ptr"),
      general("eflags", &R::rflags, "eflags", 4),
      general("cs", &R::cs, "int32", 4), general("ss", &R::ss, "int32", 4),
      general("ds", &R::ds, "int32", 4), general("es", &R::es, "int32", 4),
      general("fs", &R::fs, "int32", 4), general("gs", &R::gs, "int32", 4)},
      {{"st{}", 0, 8, 10, "i387_ext", kX87, kX87Stack, kX87Stride}});
  // clang-format on
  rows.push_back({"fctrl", 4, "int", Source::kComponent, nullptr, kX87, kX87Control, 2});
  rows.push_back({"fstat", 4, "int", Source::kComponent, nullptr, kX87, kX87Status, 2});
  rows.push_back({"ftag", 4, "int", Source::kTagWord, nullptr, kX87});
  for (const char* name : {"fiseg", "fioff", "foseg", "fooff", "fop"}) {
    rows.push_back({name, 4, "int", Source::kNotKept});
  }
  // clang-format off
  return {"core", flags_type("eflags", {{"CF", 0}, {"", 1}, {"PF", 2}, {"AF", 4}, {"ZF", 6},
                                        {"SF", 7}, {"TF", 8}, {"IF", 9}, {"DF", 10}, {"OF", 11},
                                        {"NT", 14}, {"RF", 16}, {"AC", 18}, {"ID", 21}}), rows};
  // clang-format on
}

Feature sse_feature() {
  Rows rows = with({}, {{"xmm{}", 0, 16, 16, "vec128", kXmm, 0, 16}});
  rows.push_back({"mxcsr", 4, "mxcsr", Source::kMxcsr});
  // clang-format off
  return {"sse", xmm_type() + flags_type("mxcsr", {{"IE", 0}, {"DE", 1}, {"ZE", 2}, {"OE", 3},
                                                   {"UE", 4}, {"PE", 5}, {"DAZ", 6}, {"IM", 7},
                                                   {"DM", 8}, {"ZM", 9}, {"OM", 10}, {"UM", 11},
                                                   {"PM", 12}, {"FZ", 15}}), rows};
  // clang-format on
}

Feature avx512_feature() {
  return {"avx512", xmm_type() + R"(<vector id="halves" type="uint128" count="2"/>)",
          with({}, {{"xmm{}", 16, 16, 16, "vec128", kHighZmm, 0, 64},
                    {"ymm{}h", 16, 16, 16, "uint128", kHighZmm, 16, 64},
                    {"k{}", 0, 8, 8, "uint64", kMasks, 0, 8},
                    {"zmm{}h", 0, 16, 32, "halves", kUpperZmm, 0, 32},
                    {"zmm{}h", 16, 16, 32, "halves", kHighZmm, 32, 64}})};
}

std::vector<Feature> features_of_this_cpu() {
  std::vector<Feature> features{
      core_feature(),
      sse_feature(),
      {"linux", "", {{"orig_rax", 8, "int", Source::kNoCall}}},
      {"segments",
       "",
       {general("fs_base", &Registers::fs_base), general("gs_base", &Registers::gs_base)}}};
  if (__builtin_cpu_supports("avx")) {
    features.push_back({"avx", "", with({}, {{"ymm{}h", 0, 16, 16, "uint128", kUpperYmm, 0, 16}})});
  }
  if (__builtin_cpu_supports("avx512f")) features.push_back(avx512_feature());
  return features;
}

}  // namespace

const std::vector<RegisterRow>& register_table() {
  static const Rows table = [] {
    Rows rows;
    for (const Feature& feature : features_of_this_cpu()) {
      rows.insert(rows.end(), feature.rows.begin(), feature.rows.end());
    }
    return rows;
  }();
  return table;
}

std::string describe_registers() {
  std::string xml = "<target><architecture>i386:x86-64</architecture><osabi>GNU/Linux</osabi>";
  for (const Feature& feature : features_of_this_cpu()) {
    xml += fmt::format(R"(<feature name="org.gnu.gdb.i386.{}">{})", feature.name, feature.types);
    for (const RegisterRow& row : feature.rows) {
      xml += fmt::format(R"(<reg name="{}" bitsize="{}" type="{}"/>)", row.name, 8 * row.size,
                         row.type);
    }
    xml += "</feature>";
  }
  return xml + "</target>";
}

}  // namespace drec::gdb
