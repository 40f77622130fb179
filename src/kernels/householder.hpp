#pragma once
#include <cmath>
#include <cstddef>
#include <vector>

#include <thalweg/base/matrix.hpp>

namespace thalweg {

/// M P = Q R, with pivoting of columns. Each pivot is at least a quarter of the longest column that is left,
/// which lets most of the work wait for matrix products.
class Householder {
 public:
  Householder() = default;
  /// Row j of `columns` is column j of M. It ends once no column is left longer than `tolerance`.
  Householder(Matrix columns, double tolerance);

  std::size_t rows() const { return columns_.columns(); }
  std::size_t pivots() const { return taus_.size(); }
  double pivot(std::size_t k) const { return std::abs(columns_(k, k)); }
  /// The column of M that stands at place k.
  std::size_t column_at(std::size_t k) const { return order_[k]; }
  /// R is on and above the diagonal.
  MatrixView<const double> triangle() const { return columns_.view().transposed(); }

  /// Applies reflection k, of those that make up Q.
  void reflect(std::size_t k, Span b) const;

 private:
  void bring_longest_to(std::size_t place, std::size_t end);
  void factor_panel(std::size_t end, double tolerance);
  void update_others(std::size_t first, std::size_t end);

  Matrix columns_;  ///< Row j ends as column j of R over reflector j.
  Vector lengths_;  ///< Of what the reflections have left of each column.
  Vector taus_;
  std::vector<std::size_t> order_;
};

}  // namespace thalweg
