#include "drec/doctor.h"

#include <fmt/core.h>

#include "cli/command.h"
#include "cli/json/json.h"
#include "cli/printing/output.h"
#include "cli/printing/text.h"

namespace drec::cli {
namespace {

std::string describe_check(const Checkup::Check& check) {
  const auto line = [](std::string_view status, std::string_view name, const std::string& text) {
    return fmt::format("{:<8}{:<18}{}\n", status, name, harmless(text));
  };
  if (check.ok) return line("ok", check.name, check.finding + ": " + check.effect);
  if (!check.tried) return line("untried", check.name, check.finding);
  std::string text = line(check.required ? "FAILED" : "absent", check.name, check.finding);
  text += line("", "", "effect: " + check.effect);
  if (!check.remedy.empty()) text += line("", "", "remedy: " + check.remedy);
  return text;
}

std::string describe_checkup(const Checkup& checkup) {
  std::string text;
  bool lacks_any = false;
  for (const Checkup::Check& check : checkup.checks) {
    text += describe_check(check);
    lacks_any = lacks_any || !check.ok;
  }
  if (!checkup.works) return text + "\ndrec cannot work here\n";
  return text + (lacks_any ? "\ndrec works here, with the effects above\n" : "\ndrec works here\n");
}

Result<int> run(const Arguments& arguments, Console& /*console*/) {
  const Result<Checkup> checkup = doctor();
  if (!checkup) return checkup.error();
  const Result<> printed = print(arguments.json ? json_line(*checkup) : describe_checkup(*checkup));
  if (!printed) return printed.error();
  return checkup->works ? 0 : kStatusFound;
}

}  // namespace

Command doctor_command() {
  return {
      .name = "doctor",
      .summary = "Check what this machine lets drec do, and say how to mend the rest",
      .example = "drec doctor --json",
      .operands = Command::Operands::kNone,
      .run = run,
  };
}

}  // namespace drec::cli
