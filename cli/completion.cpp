#include "completion.hpp"

#include <fmt/core.h>

#include <algorithm>

#include <thalweg/base/error.hpp>

#include "manual.hpp"

namespace thalweg::cli {
namespace {

// An empty reply gives way to file names only where `compopt` says so.
constexpr std::string_view bash_script = R"(_thalweg() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} before=${{COMP_WORDS[COMP_CWORD-1]}} options files values takes_files
  COMPREPLY=()
  if ((COMP_CWORD == 1)); then
    mapfile -t COMPREPLY < <(compgen -W '{}' -- "$word")
    return
  fi
  [[ $before == = ]] && before=${{COMP_WORDS[COMP_CWORD-2]}}
  case ${{COMP_WORDS[1]}} in
{}  esac
  if [[ " $files " == *" $before "* ]]; then
    compopt -o default
  elif [[ " $values " == *" $before "* ]]; then
    return
  elif [[ $takes_files && $word != -* ]]; then
    compopt -o default
  else
    mapfile -t COMPREPLY < <(compgen -W "$options" -- "$word")
  fi
}}
complete -F _thalweg thalweg
)";

// The file serves both on $fpath, where it is the body of the function, and through `source`.
constexpr std::string_view zsh_script = R"(#compdef thalweg
_thalweg() {{
  if ((CURRENT == 2)); then
    local -a choices=({}
    )
    _describe command choices
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _thalweg ]]; then _thalweg "$@"; else compdef _thalweg thalweg; fi
)";

bool is_file(const Option& option) {
  return option.kind == Option::Kind::input_file || option.kind == Option::Kind::output_file;
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options;
  for (const OptionGroup& group : groups_of(command))
    options.insert(options.end(), group.options.begin(), group.options.end());
  return options;
}

std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) out += '\\';
    out += c;
  }
  return out;
}

// One word in all three shells.
std::string quoted_word(std::string_view text) {
  std::string out = "'";
  for (const char c : text) out += c == '\'' ? "'\\''" : std::string(1, c);
  return out + "'";
}

std::string for_bash(const std::vector<Command>& commands) {
  std::string first_words, cases;
  for (const Option& option : program_options()) first_words += option.name + " ";
  for (const Command& command : commands) {
    first_words += command.name + " ";
    std::string options, files, values;
    for (const Option& option : options_of(command)) {
      options += option.name + " ";
      if (!option.value.empty()) (is_file(option) ? files : values) += option.name + " ";
    }
    cases += fmt::format(
        "    {})\n      options='{}'\n      files='{}'\n      values='{}'\n      takes_files={} ;;\n",
        command.name, options, files, values, std::ranges::any_of(command.positionals, is_file) ? "yes" : "");
  }
  return fmt::format(bash_script, first_words, cases);
}

std::string zsh_value(const Option& option, const std::string& label) {
  return fmt::format(":{}:{}", escaped(label, "\\:"), is_file(option) ? "_files" : " ");
}

std::string for_zsh(const std::vector<Command>& commands) {
  std::string choices, cases;
  for (const Option& option : program_options())
    choices += "\n      " + quoted_word(option.name + ":" + option.help);
  for (const Command& command : commands) {
    choices += "\n      " + quoted_word(command.name + ":" + command.summary);
    cases += "    " + command.name + ") _arguments";
    for (const Option& option : options_of(command)) {
      const bool flag = option.value.empty();
      cases += " \\\n      " +
               quoted_word(fmt::format("{}{}{}[{}]{}", option.kind == Option::Kind::repeated ? "*" : "",
                                       option.name, flag ? "" : "=", escaped(option.help, "\\[]"),
                                       flag ? "" : zsh_value(option, option.value)));
    }
    for (const Option& word : command.positionals)
      cases += " \\\n      " + quoted_word(zsh_value(word, word.name));
    cases += " ;;\n";
  }
  return fmt::format(zsh_script, choices, cases);
}

std::string fish_line(const std::string& condition, const std::string& offer, const std::string& help) {
  return fmt::format("complete -c thalweg -n '{}' {} -d {}\n", condition, offer,
                     quoted_word(escaped(help, "\\")));
}

std::string fish_line(const std::string& condition, const Option& option) {
  const char* value = option.value.empty() ? "" : is_file(option) ? " -r -F" : " -x";
  return fish_line(condition, "-l " + option.name.substr(2) + value, option.help);
}

std::string for_fish(const std::vector<Command>& commands) {
  const std::string first = "__fish_use_subcommand";
  std::string script = fmt::format("complete -c thalweg -n {} -f\n", first);
  for (const Option& option : program_options()) script += fish_line(first, option);
  for (const Command& command : commands) {
    const std::string within = "__fish_seen_subcommand_from " + command.name;
    script += fish_line(first, "-a " + command.name, command.summary);
    if (std::ranges::none_of(command.positionals, is_file))
      script += fmt::format("complete -c thalweg -n '{}' -f\n", within);
    for (const Option& option : options_of(command)) script += fish_line(within, option);
  }
  return script;
}

}  // namespace

std::string completion_script(const std::vector<Command>& commands, std::string_view shell) {
  if (shell == "bash") return for_bash(commands);
  if (shell == "zsh") return for_zsh(commands);
  if (shell == "fish") return for_fish(commands);
  throw Error("--completion needs one shell: bash, zsh or fish.");
}

}  // namespace thalweg::cli
