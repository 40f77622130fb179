#include "descent_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

namespace thalweg::cli {
namespace {

// The name may hold an equals sign itself, as the level of a column does.
std::pair<std::string, std::string> split_assignment(const std::string& item, std::string_view option,
                                                     std::string_view form) {
  const std::size_t equals = item.rfind('=');
  if (equals == std::string::npos || equals == 0) {
    throw Error(fmt::format("{} needs items such as {}, but got '{}'.", option, form, item));
  }
  return {unquoted(item.substr(0, equals)), item.substr(equals + 1)};
}

double bound_end(const std::string& text, double open) {
  const std::string word = unquoted(text);
  const bool is_open = word.empty() || word == (open < 0 ? "-inf" : "inf") || (open > 0 && word == "+inf");
  return is_open ? open : number_from(word, "--bound");
}

}  // namespace

OptionGroup method_options(std::string methods_help) {
  return {"Method",
          {{"--method", "NAME", std::move(methods_help)},
           {"--rate", "R", "The learning rate; alone, it means --method gd"},
           {"--momentum", "B", "Share of the last move that is kept (default 0.9)"},
           {"--schedule", "S", "How the rate changes: constant, step, cosine or warmup"},
           {"--weight-decay", "X", "Shrink the parameters by rate * X in each step"},
           {"--threads", "N", "The most threads to use (default: every core)"},
           {"--seed", "N", "Seed of every random choice (default 0)"}}};
}

OptionGroup stopping_options() {
  return {"Stopping",
          {{"--steps", "N", "Stop after N moves"},
           {"--gradient-tolerance", "X", "Stop when the gradient's norm is within X"},
           {"--loss-tolerance", "X", "Stop when a step changes the loss by no more than X"},
           {"--time", "SECONDS", "Stop after this long"}}};
}

OptionGroup run_file_options() {
  return {"Records of the run",
          {{"--path", "FILE.csv", "Write each step's loss and point; - is standard output",
            Option::Kind::output_file},
           {"--plot", "FILE.svg", "Draw the run", Option::Kind::output_file}}};
}

Option start_option(bool required) {
  return {"--start", "x=1,y=2", "The parameters and their first values", Option::Kind::repeated, required};
}

Option bound_option() {
  return {"--bound", "x=LOW:HIGH", "Keep a parameter in a range; either end may be left out",
          Option::Kind::repeated};
}

Options options_from(const Arguments& arguments) {
  Options options{.method = arguments.text("--method").value_or("auto"),
                  .rate = arguments.number("--rate"),
                  .momentum = arguments.number("--momentum"),
                  .weight_decay = arguments.number("--weight-decay").value_or(0),
                  .schedule = schedule_named(arguments.text("--schedule").value_or("constant")),
                  .stop = {arguments.count("--steps"), arguments.number("--gradient-tolerance"),
                           arguments.number("--loss-tolerance"), arguments.number("--time")},
                  .record_path = arguments.has("--path") || arguments.has("--plot"),
                  .threads = arguments.count("--threads", 1).value_or(0),
                  .seed = arguments.count("--seed").value_or(0),
                  .ranks = &arguments.ranks()};
  options.command_line = true;
  validate(options);
  return options;
}

Start start_from(const Arguments& arguments) {
  Start start;
  std::set<std::string> seen;
  for (const std::string& item : arguments.list("--start")) {
    const auto [name, value] = split_assignment(item, "--start", "x=-2,y=3.5");
    if (!seen.insert(name).second) throw Error(fmt::format("--start gives {} twice.", name));
    start.names.push_back(name);
    start.values.push_back(number_from(value, "--start " + name));
  }
  return start;
}

Bounds bounds_from(const Arguments& arguments, const std::vector<std::string>& names) {
  if (!arguments.has("--bound")) return {};
  Bounds bounds{Vector(names.size(), -infinity), Vector(names.size(), infinity)};
  for (const std::string& item : arguments.list("--bound")) {
    const auto [name, range] = split_assignment(item, "--bound", "x=0:5");
    const auto index = static_cast<std::size_t>(std::find(names.begin(), names.end(), name) - names.begin());
    if (index == names.size()) {
      throw Error(
          fmt::format("--bound names {}, which is not a parameter.{}", name, suggestion(name, names)));
    }
    const std::size_t colon = range.find(':');
    if (colon == std::string::npos) {
      throw Error(
          fmt::format("--bound needs a range such as {0}=0:5, {0}=0: or {0}=:5, but got '{1}'.", name, item));
    }
    bounds.lower[index] = std::max(bounds.lower[index], bound_end(range.substr(0, colon), -infinity));
    bounds.upper[index] = std::min(bounds.upper[index], bound_end(range.substr(colon + 1), infinity));
  }
  bounds.validate(names.size(), names);
  return bounds;
}

}  // namespace thalweg::cli
