#pragma once
#include <memory>
#include <string>
#include <vector>

#include <thalweg/models/curve_fit.hpp>
#include <thalweg/models/saved_model.hpp>
#include <thalweg/plot/figure.hpp>

// Curves and files: the table that one is fitted to, its saved model and its picture.
namespace thalweg {

/// The columns that an equation reads, without the rows that have a gap in one of them.
struct CurveTable {
  std::vector<std::string> names;  ///< As the equation spells them.
  std::vector<Vector> columns;
  Vector weights;
  std::vector<std::size_t> lines;
  Coding coding;  ///< The columns of the right side, in its order.
  TableUse use;
  std::string file;

  CurveData data() const;
};

/// Each variable that is not among the parameters must be a column. `weights` names one more, or is empty.
CurveTable read_curve_table(const std::string& path, const Equation& equation,
                            const std::vector<std::string>& parameters, const std::string& weights = {},
                            const TableOptions& options = {});

/// Predicts the right side of the equation. The features of the coding stand for its other variables, in
/// order.
std::unique_ptr<Model> curve_model(Coding coding, Equation equation, std::vector<std::string> names,
                                   Vector parameters);

/// The data with the curve, and the residuals. With several columns on the right side, both are drawn against
/// the fitted values.
plot::Figure curve_figure(const Equation& equation, const CurveData& data,
                          const std::vector<std::string>& names, ConstSpan parameters);

}  // namespace thalweg
