#include "manual.hpp"

#include <fmt/core.h>

namespace thalweg::cli {
namespace {

constexpr std::string_view closing_sections = R"(.SH EXIT STATUS
.TP
.B 0
The outcome is \fBconverged\fR (checked to be a local minimum) or \fBstopped\fR (by a rule that you chose).
.TP
.B 1
The outcome is \fBstalled\fR, \fBdiverged\fR, \fBunbounded\fR, \fBseparable\fR or \fBinvalid_start\fR.
The report says why.
.TP
.B 2
Bad input or usage.
.TP
.B 130
Ctrl\-C ended the run, which reports its best point so far.
.SH FILES
.TP
.I share/doc/thalweg/
Under the prefix, such as /usr: a longer page on each command in \fIdocs\fR, and the inputs named above in
\fIexamples\fR.
)";

// Left alone, groff sets quotes, dashes and carets as typography, which a shell does not take.
std::string roff(std::string_view text) {
  std::string out = text.starts_with('.') ? "\\&" : "";
  for (const char c : text) {
    out += c == '\\'   ? "\\e"
           : c == '-'  ? "\\-"
           : c == '\'' ? "\\(aq"
           : c == '^'  ? "\\(ha"
           : c == '`'  ? "\\(ga"
                       : std::string(1, c);
  }
  return out;
}

std::string entries(const std::vector<Option>& options) {
  std::string text;
  for (const Option& option : options) {
    text += fmt::format(".TP\n\\fB{}\\fR{}\n{}\n", roff(option.name),
                        option.value.empty() ? "" : " \\fI" + roff(option.value) + "\\fR", roff(option.help));
  }
  return text;
}

std::string synopsis(const Command& command) {
  std::string text = "\\fBthalweg " + roff(command.name) + "\\fR";
  for (const Option& word : command.positionals)
    text += word.required ? " \\fI" + roff(word.name) + "\\fR" : " [\\fI" + roff(word.name) + "\\fR]";
  for (const OptionGroup& group : command.groups) {
    for (const Option& option : group.options) {
      if (option.required)
        text += fmt::format(R"( \fB{}\fR \fI{}\fR)", roff(option.name), roff(option.value));
    }
  }
  return text + " [\\fIOPTIONS\\fR]\n.br\n";
}

std::string section(const Command& command) {
  std::string text = fmt::format(".SH thalweg {}\n{}.\n.IP\n.EX\nthalweg {}\n.EE\n{}", roff(command.name),
                                 roff(command.summary), roff(command.example), entries(command.positionals));
  for (const OptionGroup& group : groups_of(command))
    text += ".SS " + roff(group.heading) + "\n" + entries(group.options);
  return text;
}

}  // namespace

std::vector<Option> program_options() {
  return {{"--help", "", "List the commands"},
          {"--version", "", "Print the version"},
          {"--manual", "", "Print the manual page, for man -l -"},
          {"--completion", "SHELL", "Print the completion script for bash, zsh or fish"}};
}

std::vector<OptionGroup> groups_of(const Command& command) {
  std::vector<OptionGroup> groups = command.groups;
  groups.push_back(
      {"General",
       {{"--json", "", "Print one JSON object, for errors too"}, {"--help", "", "Print this help"}}});
  return groups;
}

std::string manual_page(const std::vector<Command>& commands, std::string_view version) {
  std::string page = fmt::format(
      ".\\\" -*- coding: UTF-8 -*-\n.TH THALWEG 1 \"\" \"thalweg {}\"\n.nh\n.ad l\n"
      ".SH NAME\nthalweg \\- {}\n.SH SYNOPSIS\n",
      version, tagline);
  for (const Command& command : commands) page += synopsis(command);
  page += ".SH OPTIONS\nThese stand in place of a command.\n" + entries(program_options());
  for (const Command& command : commands) page += section(command);
  return page.append(closing_sections);
}

}  // namespace thalweg::cli
