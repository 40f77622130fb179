#include <fmt/core.h>

#include <cmath>
#include <cstdio>

#include <thalweg/base/wording.hpp>
#include <thalweg/models/saved_model.hpp>

#include "commands.hpp"
#include "report.hpp"
#include "table_options.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

using Kind = Option::Kind;

// A list for each column that the CSV would have.
PredictionCounts predict_into(Json& report, const Model& model, const std::string& path,
                              const TableOptions& options) {
  const std::vector<std::string>& classes = model.coding().classes;
  const std::vector<std::string> names = prediction_columns(model);
  std::vector<Json> columns(names.size(), Json::array());
  PredictionCounts counts = predict_in_batches(model, path, options, [&](const Matrix& answers) {
    for (std::size_t row = 0; row < answers.rows(); ++row) {
      const ConstSpan values = answers.row(row);
      auto column = columns.begin();
      if (!classes.empty())
        (column++)->append(std::isnan(values[0]) ? Json() : Json(classes[likeliest(values)]));
      for (const double value : values.last(columns.end() - column)) (column++)->append(value);
    }
  });
  for (std::size_t c = 0; c < names.size(); ++c) report.set(names[c], std::move(columns[c]));
  return counts;
}

PredictionCounts predict_to_file(const std::string& out, const Model& model, const std::string& path,
                                 const TableOptions& options) {
  OutputFile file(out);
  PredictionCounts counts = predict_table(model, path, options, file);
  file.commit();
  return counts;
}

int run(const Arguments& arguments) {
  const std::string path = *arguments.text("TABLE");
  const std::string out = arguments.text("--out").value_or("-");
  const TableOptions options = table_options_from(arguments);
  const std::unique_ptr<Model> model = load_model(*arguments.text("MODEL"));
  Json report;
  const PredictionCounts counts = out == "-" && arguments.has("--json")
                                      ? predict_into(report, *model, path, options)
                                      : predict_to_file(out, *model, path, options);
  if (arguments.has("--json")) {
    print_json(report.set("rows", counts.rows)
                   .set("rows_with_gaps", counts.rows_with_gaps)
                   .set("notes", counts.notes));
    return 0;
  }
  std::string text = out == "-" ? "" : fmt::format("Wrote {} to {}.\n", counted(counts.rows, "row"), out);
  for (const std::string& note : counts.notes) text += note + '\n';
  if (counts.rows_with_gaps > 0) {
    text +=
        fmt::format("The prediction is empty for {} with a gap.\n", counted(counts.rows_with_gaps, "row"));
  }
  fmt::print(out == "-" ? stderr : stdout, "{}", printable(text));
  return 0;
}

}  // namespace

Command predict_command() {
  return {"predict",
          "Apply a saved model to each row of a table",
          "predict model.json examples/flats.csv --out rents.csv",
          {{.name = "MODEL", .help = "A file from fit --save", .kind = Kind::input_file, .required = true},
           {.name = "TABLE",
            .help = "A table with the model's columns, or - for standard input",
            .kind = Kind::input_file,
            .required = true}},
          {{"Output",
            {{"--out", "TABLE", "Where to write the CSV (default: standard output)", Kind::output_file},
             {"--threads", "N", "Use at most this many threads"}}},
           table_options()},
          run};
}

}  // namespace thalweg::cli
