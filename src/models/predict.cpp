#include <algorithm>
#include <cmath>

#include <thalweg/base/parallel.hpp>
#include <thalweg/io/csv_writer.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/models/saved_model.hpp>

#include "models/encode.hpp"
#include "models/match_coding.hpp"

namespace thalweg {
namespace {

void add_note(const std::string& note, PredictionCounts& counts) {
  if (!note.empty() && std::ranges::count(counts.notes, note) == 0) counts.notes.push_back(note);
}

Matrix predict_batch(const Model& model, Table& table, PredictionCounts& counts) {
  const Coding& coding = model.coding();
  const std::vector<std::size_t> rows = gapless_rows(table, feature_columns(table, coding));
  model.check(table);
  Matrix answers(rows.size(), std::max<std::size_t>(coding.classes.size(), model.targets().size()));
  const bool sparse = model.takes_sparse() && better_sparse(coding, rows.size());
  if (sparse || table.sparse) {
    const DesignRows inputs = encode_features(table, coding, rows, sparse, TableFate::used_up);
    if (!rows.empty()) model.predict(inputs, answers);
  } else {
    encode_in_blocks(table, coding, rows, [&](const DesignRows& inputs, Range range) {
      Matrix some(range.size(), answers.columns());
      model.predict(inputs, some);
      std::ranges::copy(some.values(), &answers(range.begin, 0));
    });
  }
  if (!all_finite(answers.values())) add_note("The model has no finite value for some rows.", counts);
  counts.rows += table.rows;
  counts.rows_with_gaps += table.rows - rows.size();
  if (rows.size() == table.rows) return answers;

  Matrix spaced(table.rows, answers.columns());
  std::ranges::fill(spaced.values(), not_a_number);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::ranges::copy(answers.row(i), spaced.row(rows[i]).begin());
  return spaced;
}

std::string csv_header(const Model& model) {
  CsvWriter csv;
  for (const std::string& name : prediction_columns(model)) csv.label(name);
  csv.end_row();
  return csv.take();
}

std::string csv_rows(const Matrix& answers, Range rows, const std::vector<std::string>& classes) {
  CsvWriter csv;
  std::vector<std::string> labels;
  for (const std::string& name : classes) labels.push_back(CsvWriter::spelled(name));
  for (std::size_t row = rows.begin; row < rows.end; ++row) {
    const ConstSpan values = answers.row(row);
    if (!classes.empty()) csv.cell(std::isnan(values[0]) ? std::string_view() : labels[likeliest(values)]);
    for (const double value : values.subspan(classes.size() == 2 ? 1 : 0)) csv.number(value);
    csv.end_row();
  }
  return csv.take();
}

}  // namespace

std::size_t likeliest(ConstSpan probabilities) {
  // Two classes are the usual case, and a branch between them would be mispredicted.
  if (probabilities.size() == 2) return probabilities[1] > probabilities[0] ? 1 : 0;
  return std::ranges::max_element(probabilities) - probabilities.begin();
}

std::vector<std::string> prediction_columns(const Model& model) {
  if (std::vector<std::string> targets = model.targets(); targets.size() > 1) {
    for (std::string& name : targets) name.insert(0, "prediction=");
    return targets;
  }
  const std::vector<std::string>& classes = model.coding().classes;
  if (classes.size() == 2) return {"prediction", "probability"};
  std::vector<std::string> names{"prediction"};
  for (const std::string& name : classes) names.push_back("probability=" + name);
  return names;
}

PredictionCounts predict_in_batches(const Model& model, const std::string& path, const TableOptions& options,
                                    FunctionRef<void(const Matrix&)> take) {
  TableStream stream(path, options_for(model.coding(), options), columns_for(model.coding()));
  PredictionCounts counts;
  while (std::optional<Table> table = stream.next()) {
    for (const std::string& note : table->notes) add_note(note, counts);
    for (const Column& column : table->columns) add_note(column.note, counts);
    take(predict_batch(model, *table, counts));
  }
  return counts;
}

PredictionCounts predict_table(const Model& model, const std::string& path, const TableOptions& options,
                               OutputFile& out) {
  constexpr std::size_t cost_of_a_number = 200;
  const std::vector<std::string>& classes = model.coding().classes;
  bool started = false;
  return predict_in_batches(model, path, options, [&](const Matrix& answers) {
    if (!started) out.write(csv_header(model));
    started = true;
    std::vector<std::string> texts(part_count(answers.values().size() * cost_of_a_number));
    parallel_for(texts.size(), [&](std::size_t part) {
      texts[part] = csv_rows(answers, part_of(answers.rows(), texts.size(), part), classes);
    });
    for (const std::string& text : texts) out.write(text);
  });
}

}  // namespace thalweg
