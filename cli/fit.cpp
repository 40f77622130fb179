#include "fit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "commands.hpp"
#include "compare_rates.hpp"
#include "descent_options.hpp"
#include "several_machines.hpp"
#include "table_options.hpp"

namespace thalweg::cli {
namespace {

using Kind = Option::Kind;

int run(const Arguments& arguments) {
  if (arguments.has("--formula")) return fit_formula(arguments);
  arguments.refuse({"--bound", "--absolute-weights"}, "without --formula");
  if (arguments.text("--model").value_or(arguments.has("--resume") ? "network" : "") == "network") {
    arguments.refuse({"--mpi"}, "to a network");
    return fit_network(arguments);
  }
  return fit_linear(arguments);
}

std::string shell_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("_-.,/:=+").find(letter) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::string fit_command_line(const Arguments& arguments, std::string_view without) {
  std::string line = fmt::format("thalweg fit {}", shell_word(*arguments.text("TABLE")));
  for (const OptionGroup& group : fit_command().groups) {
    for (const Option& option : group.options) {
      if (option.name == without || option.name == "--mpi") continue;
      for (const std::string& value : arguments.all(option.name)) {
        line += option.value.empty() ? fmt::format(" {}", option.name)
                                     : fmt::format(" {} {}", option.name, shell_word(value));
      }
    }
  }
  return line;
}

Command fit_command() {
  OptionGroup model = model_options("linear, logistic, poisson or network (default: by the target)");
  model.options.push_back(
      {"--validation", "SHARE|TABLE", "Hold out rows, and stop when their loss rises", Kind::input_file});
  model.options.push_back(start_option());
  OptionGroup method = method_options("auto, or a step rule such as gd, adam or lbfgs");
  method.options.push_back(rates_option());
  method.options.push_back({"--batch", "N", "Rows in a minibatch"});
  method.options.push_back({"--epochs", "N", "Passes over the minibatches"});
  method.options.push_back(mpi_option());
  OptionGroup output = run_file_options();
  output.options.push_back({"--check", "", "Compare a linear fit with its closed form"});
  output.options.push_back({"--save", "MODEL.json", "Save the model for predict", Kind::output_file});
  return {"fit",
          "Fit a model to a table",
          "fit examples/flats.csv --target rent",
          {{.name = "TABLE",
            .help = "A CSV or LIBSVM file, or - for standard input",
            .kind = Kind::input_file,
            .required = true}},
          {
              column_options(),
              model,
              curve_options(),
              network_options(),
              table_options(),
              method,
              stopping_options(),
              output,
          },
          run};
}

}  // namespace thalweg::cli
