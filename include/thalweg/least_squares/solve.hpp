#pragma once
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <thalweg/base/matrix.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/minimize/minimize.hpp>

namespace thalweg {

/// A matrix known only by its products. Each function overwrites `out`, is called on the caller's thread,
/// and may throw.
struct LinearFunctions {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::function<void(ConstSpan v, Span out)> multiply;             ///< out <- A v
  std::function<void(ConstSpan u, Span out)> multiply_transposed;  ///< out <- Aᵀu
};

/// Read in place. A sparse row may list its entries in any order, and repeated ones add up.
using LinearMap =
    std::variant<SparseView, MatrixView<const double>, MatrixView<const float>, LinearFunctions>;

struct SolveOptions {
  /// Methods: `auto`; `cg` and `lsmr`, without preconditioning; `gd`, which takes the exact step unless it is
  /// given a rate; and the other methods of `minimize`. With several ranks, each passes its own rows of A
  /// and b, which may be none, and all get the same result.
  Options descent;
  double l2 = 0;       ///< The loss is ‖Ax − b‖²/m + l2 ‖x‖², for m rows.
  Vector start;        ///< Zero if empty.
  bool factor = true;  ///< Whether `auto` may factor a matrix that is small or banded.
  bool check = false;  ///< Also solve by QR, if that fits in memory, and compare.
};

/// x is in `parameters`, and `evaluations` counts passes over the matrix.
struct Solution : Result {
  double residual_norm = not_a_number;     ///< ‖Ax − b‖
  double condition_number = not_a_number;  ///< Estimated σmax over the least σ that is not zero; `l2` counts.
  double error = not_a_number;             ///< Estimated relative error in x, where the check found one.
  std::optional<std::size_t> rank;         ///< Where the method or the check found it.
  std::optional<double> qr_difference;     ///< With `check`: the relative distance from the answer of QR.
};

/// For several right sides. Row k of x, and entry k of each vector but `reports`, belong to side k.
struct Solutions {
  Matrix x;
  Vector start_losses;
  Vector losses;
  Vector residual_norms;
  /// The rest of each result. Sides that converged from one factorisation share that of the least accurate.
  std::vector<Solution> reports;
  std::vector<std::size_t> report_of;
  std::size_t worst = 0;  ///< The side that fared worst.

  Solution operator[](std::size_t side) const { return with_figures_of(side, reports[report_of[side]]); }
  Solution with_figures_of(std::size_t side, Solution report) const;
};

/// `auto` first.
std::vector<std::string> solve_method_names();

/// Minimises ‖Ax − b‖ and, of several solutions, finds the shortest. `converged` means that the estimated
/// relative error in x is under 1e-6. Throws an Error for bad input; a run that fails is a result.
Solution solve_least_squares(const LinearMap& matrix, ConstSpan b, const SolveOptions& options = {});

/// The same for each column of b, from one factorisation where that is cheaper. A start has as many columns
/// as b, and is given row by row.
Solutions solve_for_each_column(const LinearMap& matrix, MatrixView<const double> b,
                                const SolveOptions& options = {});

}  // namespace thalweg
