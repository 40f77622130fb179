#include "table_options.hpp"

#include <fmt/core.h>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

#include "descent_options.hpp"

namespace thalweg::cli {
namespace {

using Kind = Option::Kind;

// True for the first flag, false for the second.
std::optional<bool> either_flag(const Arguments& arguments, std::string_view first, std::string_view second) {
  if (!arguments.has(first)) return arguments.has(second) ? std::optional(false) : std::nullopt;
  arguments.refuse({second}, fmt::format("with {}", first));
  return true;
}

std::optional<char> character_from(const Arguments& arguments, std::string_view option,
                                   std::string_view choices) {
  const std::optional<std::string> word = arguments.text(option);
  if (!word) return {};
  if (word->size() == 1) return word->front();
  constexpr std::pair<std::string_view, char> names[] = {{"point", '.'},     {"dot", '.'},  {"comma", ','},
                                                         {"semicolon", ';'}, {"tab", '\t'}, {"\\t", '\t'},
                                                         {"space", ' '}};
  for (const auto& [name, character] : names) {
    if (name == *word) return character;
  }
  throw Error(fmt::format("{} takes {}, but got {}.", option, choices, cited(*word)));
}

std::string sentence_on(const LeftOutColumn& column) {
  return fmt::format("Left out column {}: {}.", cited(column.name), column.reason);
}

std::optional<TableFormat> format_from(const Arguments& arguments) {
  const std::optional<std::string> name = arguments.text("--format");
  if (!name) return {};
  if (name != "csv" && name != "libsvm")
    throw Error(fmt::format("--format takes csv or libsvm, but got {}.", cited(*name)));
  return name == "csv" ? TableFormat::csv : TableFormat::libsvm;
}

}  // namespace

OptionGroup table_options() {
  return {"Reading tables (all are found from the file unless given)",
          {{"--format", "csv|libsvm", "csv is any table of separated cells"},
           {"--separator", "CHARACTER", "Between cells: one character, tab or space"},
           {"--header", "", "The first row holds the names"},
           {"--no-header", "", "The first row is data; the columns are named 1, 2, ..."},
           {"--skip", "N", "Lines above the table"},
           {"--decimal", "point|comma", "The decimal mark"},
           {"--day-first", "", "01/02/2024 is in February"},
           {"--month-first", "", "01/02/2024 is in January"},
           {"--year-first", "", "24-02-01 is in 2024"},
           {"--missing", "TEXT", "One more text that marks a gap, such as NULL or -999", Kind::repeated},
           {"--encoding", "NAME", "Of text that is not UTF-8, such as windows-1252"}}};
}

TableOptions table_options_from(const Arguments& arguments) {
  TableOptions options{.format = format_from(arguments),
                       .separator = character_from(arguments, "--separator", "one character, tab or space"),
                       .header = either_flag(arguments, "--header", "--no-header"),
                       .decimal_mark = character_from(arguments, "--decimal", "point or comma"),
                       .encoding = arguments.text("--encoding").value_or(""),
                       .skip_lines = arguments.count("--skip").value_or(0),
                       .missing = arguments.all("--missing")};
  if (const std::optional<bool> day_first = either_flag(arguments, "--day-first", "--month-first")) {
    options.date_order = *day_first ? DateOrder::day_first : DateOrder::month_first;
  }
  if (arguments.has("--year-first")) {
    arguments.refuse({"--day-first", "--month-first"}, "with --year-first");
    options.date_order = DateOrder::year_first;
  }
  return options;
}

OptionGroup column_options() {
  return {
      "Columns",
      {{"--target", "COLUMN", "The column to explain; LIBSVM needs none"},
       {"--features", "A,B", "The columns to explain it with (default: all that are of use)", Kind::repeated},
       {"--drop", "A,B", "Columns to leave out", Kind::repeated},
       {"--categorical", "A,B", "Columns whose numbers are levels; may name the target", Kind::repeated},
       {"--weights", "COLUMN", "A weight for each row"}}};
}

DesignOptions design_options_from(const Arguments& arguments) {
  DesignOptions options{.target = unquoted(arguments.text("--target").value_or("")),
                        .features = arguments.list("--features"),
                        .drop = arguments.list("--drop"),
                        .categorical = arguments.list("--categorical"),
                        .weights = unquoted(arguments.text("--weights").value_or("")),
                        .table = table_options_from(arguments),
                        .seed = arguments.count("--seed").value_or(0)};
  if (arguments.has("--weights") && options.weights.empty())
    throw Error("--weights needs the name of a column.");
  if (const std::optional<std::string> validation = arguments.text("--validation")) {
    const std::optional<double> share = parse_number(*validation);
    if (share ? *share < 0 || *share >= 1
              : validation->find_first_not_of("0123456789.,%") == std::string::npos) {
      throw Error(
          fmt::format("--validation takes a table, or a share between 0 and 1 such as 0.2, but got {}.",
                      cited(*validation)));
    }
    options.validation_share = share.value_or(0);
    if (!share) options.validation_table = *validation;
  }
  return options;
}

OptionGroup model_options(std::string models_help) {
  return {"Model",
          {{"--model", "MODEL", std::move(models_help)},
           {"--no-intercept", "", "Fit no constant term"},
           {"--l2", "X", "Add X times the sum of the squared coefficients to the loss"},
           {"--l1", "X", "Add X times the sum of their magnitudes"}}};
}

TableFitOptions table_fit_options_from(const Arguments& arguments) {
  TableFitOptions options{.design = design_options_from(arguments),
                          .glm = {.descent = options_from(arguments),
                                  .form = {.intercept = !arguments.has("--no-intercept")},
                                  .l2 = arguments.number("--l2").value_or(0),
                                  .l1 = arguments.number("--l1").value_or(0),
                                  .batch = arguments.count("--batch", 1),
                                  .epochs = arguments.count("--epochs", 1)}};
  if (arguments.has("--model")) options.family = family_named(*arguments.text("--model"));
  if (arguments.has("--start")) {
    Start start = start_from(arguments);
    options.start_names = std::move(start.names);
    options.start_values = std::move(start.values);
  }
  return options;
}

void add_table_use(Json& report, const TableUse& use) {
  Json left_out = Json::array();
  std::vector<std::string> notes = use.notes;
  for (const LeftOutColumn& column : use.columns_left_out) {
    left_out.append(column.name);
    notes.push_back(sentence_on(column));
  }
  report.set("rows_used", use.rows_used)
      .set("rows_dropped", use.rows_dropped)
      .set("rows_held_out", use.rows_held_out)
      .set("columns_left_out", left_out)
      .set("notes", notes);
}

std::string text_of(const TableUse& use) {
  std::string text = fmt::format("Used {}", counted(use.rows_used, "row"));
  if (use.rows_held_out > 0)
    text += fmt::format(", and {} for validation", counted(use.rows_held_out, "more", "more"));
  text += ".\n";
  for (const LeftOutColumn& column : use.columns_left_out) text += sentence_on(column) + '\n';
  for (const std::string& note : use.notes) text += note + '\n';
  return text;
}

}  // namespace thalweg::cli
