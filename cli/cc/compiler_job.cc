#include "cli/cc/compiler_job.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <list>
#include <optional>
#include <utility>

namespace drec::cli {
namespace {

using Words = std::vector<std::string>;

// gcc gives up at as many, which also ends a file that names itself.
constexpr int kMostResponseFiles = 2000;

bool is_among(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, word) != 0;
}

// White space parts words. Quotes of both kinds and the backslash protect it.
Words read_words(std::istream& file) {
  Words words;
  bool is_in_word = false;
  char quote = 0;
  for (char letter = 0; file.get(letter);) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(letter)) != 0) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    if (letter == '\\') {
      if (file.get(letter)) words.back() += letter;
    } else if (quote == 0 ? letter == '"' || letter == '\'' : letter == quote) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  return words;
}

// To read a pipe would take its words from the compiler.
std::optional<Words> words_behind(const std::string& word) {
  std::error_code ignored;
  if (!word.starts_with('@') || !std::filesystem::is_regular_file(word.substr(1), ignored))
    return std::nullopt;
  std::ifstream file{word.substr(1)};
  return read_words(file);
}

Words expand_response_files(std::span<const std::string> arguments) {
  Words expanded;
  std::list<std::string> waiting{arguments.begin(), arguments.end()};
  for (int files = 0; !waiting.empty(); waiting.pop_front()) {
    if (const auto inner = words_behind(waiting.front()); inner && files++ < kMostResponseFiles) {
      waiting.insert(std::next(waiting.begin()), inner->begin(), inner->end());
    } else {
      expanded.push_back(std::move(waiting.front()));
    }
  }
  return expanded;
}

bool takes_next_word(std::string_view option) {
  return is_among(
      option,
      {"-o",         "-x",      "-B",     "-D",          "-I",       "-L",       "-U",
       "-MF",        "-MQ",     "-MT",    "-include",    "-imacros", "-isystem", "-iquote",
       "-idirafter", "-target", "-mllvm", "-Xassembler", "-Xclang",  "-Xlinker", "-Xpreprocessor"});
}

bool stops_before_code(std::string_view option) {
  return is_among(option, {"-E", "-M", "-MM", "-S", "-fsyntax-only", "-emit-llvm", "-emit-ast",
                           "-###", "--analyze", "--assemble", "--precompile", "--preprocess"});
}

bool exists(const std::string& word) {
  std::error_code ignored;
  return std::filesystem::exists(word.substr(word.starts_with('@') ? 1 : 0), ignored);
}

enum class Input { kSource, kHeader, kOther };

Input classify(const std::filesystem::path& file, std::string_view language) {
  if (language.ends_with("-header")) return Input::kHeader;
  if (language != "none") return language.starts_with("assembler") ? Input::kOther : Input::kSource;
  const std::string suffix = file.extension();
  if (is_among(suffix, {".h", ".hh", ".hpp", ".hxx", ".H"})) return Input::kHeader;
  const bool is_source = is_among(
      suffix, {".c", ".i", ".ii", ".cc", ".cp", ".cpp", ".cxx", ".c++", ".C", ".CPP", ".cppm"});
  return is_source || file.native().starts_with('@') ? Input::kSource : Input::kOther;
}

}  // namespace

CompilerJob read_compiler_job(std::span<const std::string> arguments) {
  const Words words = expand_response_files(arguments);
  CompilerJob job;
  std::string language = "none";
  bool stops_at_objects = false;
  bool is_shared = false;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (stops_before_code(*word)) return {};
    if (*word == "-" || !word->starts_with('-')) {
      const Input input = classify(*word, language);
      job.makes_code |= input == Input::kSource;
      // A flag for the linker counts as an input, and would hide that there is none.
      job.links |= input != Input::kHeader && (*word == "-" || exists(*word));
      continue;
    }
    const std::string& option = *word;
    const bool has_next = takes_next_word(option) && word + 1 != words.end();
    if (has_next) ++word;
    if (option.starts_with("-x")) language = has_next ? *word : option.substr(2);
    if (option.starts_with("-B") || option == "-target" || option.starts_with("--target=")) {
      job.tool_choices.push_back(option);
      if (has_next) job.tool_choices.push_back(*word);
    }
    stops_at_objects |= is_among(option, {"-c", "--compile"});
    if (option.starts_with("-fuse-ld=")) job.links_with_gold = option.ends_with("gold");
    job.names_tool_folder |= option.starts_with("-B");
    is_shared |= option == "-shared";
    if (is_among(option, {"-fPIC", "-fpic"})) job.is_for_library = true;
    if (is_among(option, {"-fPIE", "-fpie", "-fno-PIC", "-fno-pic"})) job.is_for_library = false;
  }
  job.links &= !stops_at_objects;
  job.is_for_library |= is_shared;
  return job;
}

}  // namespace drec::cli
