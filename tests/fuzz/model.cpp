#include <algorithm>

#include <thalweg/io/csv_writer.hpp>
#include <thalweg/models/saved_model.hpp>

#include "fuzz.hpp"

namespace thalweg::fuzz {
namespace {

// Three rows with the columns that a model asks for.
std::string table_for(const Coding& coding) {
  if (!coding.sparse_indices.empty())
    return "0 1:1 2:-1\n1 " + std::to_string(coding.sparse_indices.back()) + ":2\n";
  CsvWriter csv;
  for (const Feature& feature : coding.features) csv.label(feature.name);
  csv.label("unused");
  csv.end_row();
  for (std::size_t row = 0; row < 3; ++row) {
    for (const Feature& feature : coding.features) {
      if (feature.kind == ColumnKind::number) csv.number(static_cast<double>(row % 2));
      if (feature.kind == ColumnKind::date) csv.label("2024-02-29");
      if (feature.kind == ColumnKind::text) csv.label(feature.levels[row % feature.levels.size()]);
    }
    csv.number(0);
    csv.end_row();
  }
  return csv.take();
}

void check_predictions(const Model& model) {
  const Coding& coding = model.coding();
  const MemoryFile table(table_for(coding));
  const TableOptions options = coding.sparse_indices.empty() ? TableOptions{.header = true} : TableOptions{};
  predict_in_batches(model, table.path(), options, [&](const Matrix& answers) {
    const auto is_outside = [](double value) { return value < 0 || value > 1; };
    require(coding.classes.empty() || std::ranges::none_of(answers.values(), is_outside),
            "probabilities are from 0 to 1");
  });
}

}  // namespace

void try_input(std::string_view input) {
  const std::unique_ptr<Model> model = load_model(MemoryFile(input).path());
  require(!prediction_columns(*model).empty(), "a model predicts something");
  const std::string saved = model->saved();
  const auto again = unless_refused([&] { return load_model(MemoryFile(saved).path()); });
  require(again && (*again)->saved() == saved, "a model that loads can be saved and loaded again");
  check_predictions(*model);
}

}  // namespace thalweg::fuzz
