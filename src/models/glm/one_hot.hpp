#pragma once
#include "models/glm/standard_design.hpp"

namespace thalweg::glm {

/// The moves among the levels of a sparse design's one-hot factors that change no prediction:
/// - one number added to all levels of a factor, which the intercept or another factor takes away;
/// - one number added to a level, and taken from the levels of a finer factor that lie within it.
class OneHotShifts {
 public:
  OneHotShifts(const StandardDesign& design, bool intercept);

  /// Each is a run of columns in which every row has one entry, which is 1.
  const std::vector<Range>& factors() const { return factors_; }
  /// Some may be sums of others.
  std::size_t count() const { return count_; }

  /// Makes v as short as these moves can, and returns whether that succeeded. Its entry j is column j's
  /// coefficient times `scales[j]`. The intercept is left to the caller.
  [[nodiscard]] bool remove(Span v, ConstSpan scales) const;

 private:
  struct Entry {
    std::size_t shift, column;
    double sign;
  };

  void add_levels(Range levels, double sign);

  std::vector<Range> factors_;
  std::vector<Entry> entries_;
  std::size_t count_ = 0;
};

}  // namespace thalweg::glm
