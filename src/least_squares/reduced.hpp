#pragma once
#include <functional>

#include "least_squares/system.hpp"

namespace thalweg::least_squares {

/// A problem with the same solutions and few enough rows to be held. Its last row has the lengths of the
/// parts of the sides that it leaves out.
struct Reduced {
  Matrix joined;
  std::size_t size = 0;
  bool triangular = true;

  std::size_t rows() const { return joined.rows() - 1; }
  std::size_t count() const { return joined.columns() - size; }
  MatrixView<const double> matrix() const {
    return joined.view().middle_rows(0, rows()).middle_columns(0, size);
  }
  ConstSpan left_out() const { return joined.row(rows()).subspan(size); }
  /// A row for each side.
  Matrix sides() const;
};

/// Whether `reduce` keeps A as it is, and does not fold it into a triangle.
bool kept_whole(const System& system, std::size_t sides);

/// Without the damping. `jitter`, if given, disturbs each entry by as much as rounding does. `poll`, if
/// given, is called now and then.
Reduced reduce(System& system, MatrixView<const double> sides, Random* jitter,
               const std::function<void()>& poll);

Reduced with_damping(const Reduced& plain, const System& system);

}  // namespace thalweg::least_squares
