#include <fmt/core.h>

#include <fstream>

#include "cli/printing/text.h"
#include "cli/triage/forms.h"

namespace drec::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kHead = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
:root { color-scheme: light dark; --rule: #8885; --faint: #8881; --dim: #777; --hit: #e5484d33 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem;
       overflow-wrap: anywhere }
h1 { font-size: 1.5rem; margin: 0 }
h2 { font-size: 1.15rem; margin: 2.5rem 0 .5rem; padding-top: 1rem; border-top: 1px solid var(--rule) }
h3 { font-size: 1rem; font-weight: normal; margin: 1.2rem 0 .3rem }
h3 b { text-transform: capitalize }
code, pre { font: 13px/1.45 ui-monospace, monospace }
pre { background: var(--faint); margin: .3rem 0; padding: .5rem .7rem; border-radius: 4px;
      overflow-x: auto; overflow-wrap: normal }
pre span { color: var(--dim); user-select: none }
mark { background: var(--hit); color: inherit; display: inline-block; min-width: 100% }
table { border-collapse: collapse }
th, td { padding: .2rem 1rem .2rem 0; text-align: left; vertical-align: baseline }
th { color: var(--dim); font-weight: normal; white-space: nowrap }
nav table { width: 100% }
nav td { border-top: 1px solid var(--rule) }
nav td:not(:last-child) { white-space: nowrap; width: 1% }
summary { color: var(--dim); cursor: pointer }
</style>
)";

std::string escaped(std::string_view bytes) {
  std::string html;
  for (const char letter : harmless(bytes)) {
    const bool is_markup = std::string_view{"<>&\"'"}.find(letter) != std::string_view::npos;
    html += is_markup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return html;
}

std::string escaped_lines(std::string_view text) {
  std::string html;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    html += escaped(line) + '\n';
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return html;
}

std::string folded(std::string_view summary, std::string_view lines) {
  if (lines.empty()) return "";
  return fmt::format("<details><summary>{}</summary><pre>{}</pre></details>\n", summary, lines);
}

std::string lines_of(const std::vector<fs::path>& paths) {
  std::string lines;
  for (const fs::path& path : paths) lines += escaped(path.native()) + '\n';
  return lines;
}

// Empty if the source is not at hand.
std::string excerpt_around(const StackFrame& frame) {
  constexpr int kContext = 4;
  constexpr std::size_t kLongestLine = 240;
  constexpr std::uintmax_t kLargestSource = std::uintmax_t{64} << 20;
  std::error_code ignored;
  if (!frame.file || !frame.line || fs::file_size(*frame.file, ignored) > kLargestSource) return "";
  std::ifstream source{*frame.file};
  std::string html;
  std::string line;
  for (int number = 1; number - kContext <= *frame.line && std::getline(source, line); ++number) {
    if (number + kContext < *frame.line) continue;
    std::string shown;
    for (const char letter : line.substr(0, kLongestLine)) {
      if (letter == '\t') shown.append(4 - shown.size() % 4, ' ');
      if (letter != '\t' && letter != '\r') shown += letter;
    }
    const std::string row = fmt::format("<span>{:>5}  </span>{}", number, escaped(shown));
    html += (number == *frame.line ? "<mark>" + row + "</mark>" : row) + '\n';
  }
  return html.empty() ? "" : "<pre>" + html + "</pre>\n";
}

std::string hex_dump(const fs::path& file) {
  constexpr std::size_t kMostBytes = 256;
  constexpr std::size_t kWidth = 16;
  std::string bytes(kMostBytes, '\0');
  bytes.resize(std::ifstream{file}.read(bytes.data(), kMostBytes).gcount());
  std::string html;
  for (std::size_t start = 0; start < bytes.size(); start += kWidth) {
    std::string digits, letters;
    for (const char byte : bytes.substr(start, kWidth)) {
      digits += fmt::format("{:02x} ", static_cast<unsigned char>(byte));
      letters += byte >= ' ' && byte <= '~' ? byte : '.';
    }
    html += fmt::format("<span>{:04x}  </span>{:<48} {}\n", start, digits, escaped(letters));
  }
  return html.empty() ? "" : "<pre>" + html + "</pre>";
}

std::string section_of(const CrashSite& site) {
  if (site.stack.empty()) return "";
  const StackFrame& place = site.location ? *site.location : site.stack.front();
  std::string stack;
  for (std::size_t index = 0; index < site.stack.size(); ++index) {
    stack +=
        fmt::format("<span>#{:<3}</span>{}\n", index, escaped(describe_frame(site.stack[index])));
  }
  return fmt::format("<h3><b>{}</b> in <code>{}</code></h3>\n{}{}", escaped(site.role),
                     escaped(describe_frame(place)), excerpt_around(place), folded("Stack", stack));
}

std::string fact(std::string_view name, std::string_view lead, const fs::path& file,
                 std::string_view more = "") {
  if (file.empty()) return "";
  return fmt::format("<tr><th>{}<td><code>{}{}</code>{}\n", name, lead,
                     escaped(shell_quoted(file.native())), more);
}

std::string section_of(const Bucket& bucket, std::size_t number) {
  std::string html =
      fmt::format("<h2 id=\"b{}\">{}. {}</h2>\n<table>\n{}{}{}</table>\n", number, number,
                  escaped(bucket.crash.title), fact("Example", "", bucket.example),
                  fact("Minimized", "", bucket.minimized, hex_dump(bucket.minimized)),
                  fact("Debug", "drec debug --at end ", bucket.log));
  for (const CrashSite* site : sites_of(bucket.crash)) html += section_of(*site);
  return html + "<p>" + folded("Output", escaped_lines(bucket.output)) +
         folded(describe_inputs(bucket.inputs.size()), lines_of(bucket.inputs));
}

std::string index_of(const std::vector<Bucket>& buckets) {
  if (buckets.empty()) return "";
  std::string html = "<nav><table>\n<tr><th>Bucket<th>Inputs<th>Cause\n";
  for (std::size_t number = 1; const Bucket& bucket : buckets) {
    html += fmt::format("<tr><td>{0}<td>{1}<td><a href=\"#b{0}\">{2}</a>\n", number++,
                        bucket.inputs.size(), escaped(bucket.crash.title));
  }
  return html + "</table></nav>\n";
}

std::string list_of(std::string_view heading, std::size_t count, std::string_view lines) {
  if (count == 0) return "";
  return fmt::format("<h2>{}</h2>\n{}", heading, folded(describe_inputs(count), lines));
}

}  // namespace

std::string triage_page(const Triage& triage) {
  const std::string command = escaped(describe_command(triage.command));
  std::string html = fmt::format(
      "{0}<title>Triage of {1}</title>\n<h1>Triage of {1}</h1>\n<p>{2}{3}</p>\n{4}", kHead, command,
      summarize(triage), triage.interrupted ? " (interrupted)" : "", index_of(triage.buckets));
  for (std::size_t number = 1; const Bucket& bucket : triage.buckets) {
    html += section_of(bucket, number++);
  }
  std::string skipped;
  for (const auto& [input, reason] : triage.skipped) {
    skipped += escaped(input.native() + ": " + reason) + '\n';
  }
  return html + list_of("Crash only sometimes", triage.flaky.size(), lines_of(triage.flaky)) +
         list_of("Hang", triage.hangs.size(), lines_of(triage.hangs)) +
         list_of("Not reproduced", triage.not_reproduced.size(), lines_of(triage.not_reproduced)) +
         list_of("Skipped", triage.skipped.size(), skipped) + "</html>\n";
}

}  // namespace drec::cli
