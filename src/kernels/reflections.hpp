#pragma once
#include <cstddef>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/parallel.hpp>

namespace thalweg {

inline constexpr std::size_t most_reflections = 24;

/// Applies I − taus[k] vₖvₖᵀ for k = 0, 1, … to each row of `columns`, by matrix products on as many threads
/// as pay. vₖ is row k of `vectors`. If there are `tops`, row j of them goes before row j of `columns`, and
/// the kth unit vector before vₖ. `done` gets each run of finished rows on the thread whose cache holds them.
void reflect_together(
    MatrixView<const double> vectors, ConstSpan taus, MatrixView<double> columns,
    MatrixView<double> tops = {}, FunctionRef<void(Range)> done = [](Range) {});

}  // namespace thalweg
