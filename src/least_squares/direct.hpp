#pragma once
#include <functional>
#include <optional>

#include "least_squares/finding.hpp"

// Solving by one factorisation, for any number of right sides: the columns of `sides`, of which the first is
// the system's own.
namespace thalweg::least_squares {

/// A factorisation holds no array larger than this.
inline constexpr double most_dense_entries = 1 << 25;

/// The shortest solutions. Each vector has an entry for each side.
struct Direct {
  Matrix x;  ///< A row for each side.
  Vector side_norms;
  Vector residual_norms;  ///< Without the damping.
  Vector errors;
  Spectrum spectrum;
  std::size_t rank = 0;

  Finding finding(std::size_t side) const {
    return {.kind = Finding::Kind::judged, .error = errors[side], .spectrum = spectrum, .rank = rank};
  }
};

/// Infinite where the factor would take too much memory.
double qr_work(const System& system, std::size_t sides = 1);
/// By rank-revealing QR. `poll` is called now and then on this thread, and may throw.
Direct solve_by_qr(System& system, MatrixView<const double> sides, std::uint64_t seed,
                   const std::function<void()>& poll = {});

/// Infinite unless A is wide, and the factor fits in memory.
double wide_work(const System& system, std::size_t sides = 1);
/// By Cholesky's factor of AAᵀ + λ², with refinement. Nothing unless that is plainly accurate enough.
std::optional<Direct> solve_wide(System& system, MatrixView<const double> sides, std::uint64_t seed);

}  // namespace thalweg::least_squares
