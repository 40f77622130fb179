#pragma once
#include <memory>
#include <string>
#include <string_view>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/matrix.hpp>
#include <thalweg/io/output_file.hpp>
#include <thalweg/io/table.hpp>
#include <thalweg/models/design.hpp>

namespace thalweg {

/// A fitted model of any kind, with all that it needs to predict.
class Model {
 public:
  virtual ~Model() = default;

  /// The columns that it reads, and its classes.
  virtual const Coding& coding() const = 0;
  /// What it predicts. The solution of a system of equations has several.
  virtual std::vector<std::string> targets() const { return {coding().target}; }
  /// Throws an Error that names the place of a row for which it can have no answer.
  virtual void check(const Table& /*table*/) const {}
  /// Fills a row of `out` for each row of `inputs`: each target, or for a classifier the probability of
  /// each class. Inputs have no gaps, and are dense unless `takes_sparse`. Several threads may call it at
  /// once.
  virtual void predict(const DesignRows& inputs, Matrix& out) const = 0;
  virtual bool takes_sparse() const { return false; }
  /// The text of its file: versioned JSON.
  virtual std::string saved() const = 0;
};

/// Throws an Error if the file is not a model, or comes from a later release.
std::unique_ptr<Model> load_model(const std::string& path);

struct PredictionCounts {
  std::size_t rows = 0;
  std::size_t rows_with_gaps = 0;  ///< Their cells are left empty.
  std::vector<std::string> notes;
};

/// Streams a table through a model, matching columns by name. `take` gets the answers of `Model::predict` in
/// batches, with one row for each row of the table: of NaN where that has a gap.
PredictionCounts predict_in_batches(const Model& model, const std::string& path, const TableOptions& options,
                                    FunctionRef<void(const Matrix&)> take);

/// The index of the likeliest class.
std::size_t likeliest(ConstSpan probabilities);

/// `prediction`, and then `probability` for two classes or `probability=class` for each of more.
/// Several targets get `prediction=target` each.
std::vector<std::string> prediction_columns(const Model& model);

/// Writes the answers as CSV. The caller commits `out`.
PredictionCounts predict_table(const Model& model, const std::string& path, const TableOptions& options,
                               OutputFile& out);

}  // namespace thalweg
