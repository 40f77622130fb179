#include "parse.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

#include "completion.hpp"
#include "manual.hpp"

namespace thalweg::cli {
namespace {

constexpr int help_column = 30;

void print_overview(const std::vector<Command>& commands) {
  fmt::print("Thalweg: {}.\n\n", tagline);
  fmt::print("Usage: thalweg COMMAND [OPTIONS]\n\n");
  for (const Command& command : commands) fmt::print("  {:13}{}\n", command.name, command.summary);
  fmt::print("\nTry: thalweg {}\nFor a command's options: thalweg COMMAND --help\n",
             commands.front().example);
  fmt::print("\n");
  for (const Option& option : program_options())
    fmt::print("  {:20}{}\n", option.name + " " + option.value, option.help);
}

void print_help(const Command& command, const std::vector<OptionGroup>& groups) {
  fmt::print("{}\n\nUsage: thalweg {}", command.summary, command.name);
  for (const Option& word : command.positionals) {
    fmt::print(" {}", word.required ? word.name : "[" + word.name + "]");
  }
  fmt::print(" [OPTIONS]\nExample: thalweg {}\n\n", command.example);
  for (const Option& word : command.positionals)
    fmt::print("  {:{}} {}\n", word.name, help_column, word.help);
  for (const OptionGroup& group : groups) {
    fmt::print("\n{}:\n", group.heading);
    for (const Option& option : group.options) {
      fmt::print("  {:{}} {}\n", option.name + " " + option.value, help_column, option.help);
    }
  }
}

const Command& command_named(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    names.push_back(command.name);
  }
  throw Error(fmt::format("There is no command '{}'.{} The commands are {}.", name, suggestion(name, names),
                          listed(names, names.size())));
}

// CLI11 would take a formula such as -x^2 for an option, so the positionals come from what it leaves over.
void take_positionals(const Command& command, const std::vector<std::string>& left_over,
                      const std::vector<std::string>& option_names, Arguments& arguments) {
  std::size_t taken = 0;
  bool after_dashes = false;
  for (const std::string& word : left_over) {
    if (word == "--" && !std::exchange(after_dashes, true)) continue;
    if (word.starts_with("--") && !after_dashes) {
      const std::string name = word.substr(0, word.find('='));
      throw Error(fmt::format("{} has no option {}.{}", command.name, name, suggestion(name, option_names)));
    }
    if (taken == command.positionals.size()) {
      throw Error(
          fmt::format("The word '{}' is one too many for {}. Put quotes around a formula, a name or "
                      "a list that has spaces in it.",
                      word, command.name));
    }
    arguments.add(command.positionals[taken++].name, word);
  }
}

void require(const Command& command, const std::vector<Option>& options, const Arguments& arguments) {
  for (const Option& option : options) {
    if (option.required && !arguments.has(option.name)) {
      throw Error(
          fmt::format("{} needs {}. For example: thalweg {}", command.name, option.name, command.example));
    }
  }
}

Arguments read_arguments(const Command& command, const std::vector<OptionGroup>& groups,
                         std::vector<std::string> words) {
  CLI::App app;
  app.allow_extras()->set_help_flag();
  std::vector<std::string> names;
  for (const OptionGroup& group : groups) {
    for (const Option& option : group.options) {
      names.push_back(option.name);
      if (option.value.empty()) {
        app.add_flag(option.name)->disable_flag_override();
      } else {
        app.add_option(option.name)
            ->multi_option_policy(option.kind == Option::Kind::repeated ? CLI::MultiOptionPolicy::TakeAll
                                                                        : CLI::MultiOptionPolicy::TakeLast);
      }
    }
  }
  std::reverse(words.begin(), words.end());
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    throw Error(fmt::format("{}. See: thalweg {} --help", error.what(), command.name));
  }
  Arguments arguments;
  for (const std::string& name : names) {
    for (const std::string& value : app.get_option(name)->reduced_results()) {
      if (std::find(names.begin(), names.end(), value) != names.end()) throw Error(name + " needs a value.");
      arguments.add(name, value);
    }
  }
  take_positionals(command, app.remaining(), names, arguments);
  require(command, command.positionals, arguments);
  for (const OptionGroup& group : groups) require(command, group.options, arguments);
  return arguments;
}

}  // namespace

std::optional<Invocation> parse(const std::vector<Command>& commands, std::vector<std::string> words) {
  const auto asks_for_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty() || asks_for_help(words[0]) || words[0] == "help") {
    print_overview(commands);
    return {};
  }
  if (words[0] == "--version") {
    fmt::print("thalweg {}\n", THALWEG_VERSION);
    return {};
  }
  if (words[0] == "--manual") {
    fmt::print("{}", manual_page(commands, THALWEG_VERSION));
    return {};
  }
  if (words[0] == "--completion") {
    fmt::print("{}", completion_script(commands, words.size() == 2 ? words[1] : ""));
    return {};
  }
  if (words[0] == "--json" && words.size() > 1) std::swap(words[0], words[1]);
  const Command& command = command_named(commands, words[0]);
  const std::vector<OptionGroup> groups = groups_of(command);
  if (std::any_of(words.begin(), words.end(), asks_for_help)) {
    print_help(command, groups);
    return {};
  }
  return Invocation{&command, read_arguments(command, groups, {words.begin() + 1, words.end()})};
}

}  // namespace thalweg::cli
