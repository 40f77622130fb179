#pragma once
#include <cstddef>
#include <memory>
#include <optional>

#include <thalweg/base/random.hpp>
#include <thalweg/base/ranks.hpp>

#include "least_squares/operator.hpp"

namespace thalweg::least_squares {

/// A residual or gradient this small, relative to what it is made of, is rounding.
inline constexpr double rounding_level = 16 * epsilon;
/// The relative error in x that `converged` allows.
inline constexpr double error_limit = 1e-6;
/// A null space up to this size is always found direction by direction, where the iteration is
/// preconditioned.
inline constexpr std::size_t few_null_directions = 24;

/// The residual at one point. Its vectors are in units of `unit`, so that their squares stay in range.
struct Residual {
  Vector rows;     ///< Ax − b, for this process's rows.
  Vector damping;  ///< λx; empty if λ is 0.
  Vector slope;    ///< Aᵀ(Ax − b) + λ²x, and one spare entry.
  double unit = 1;
  double row_norm = 0;  ///< ‖Ax − b‖, in the user's units.
  double norm = 0;      ///< With the damping.

  ConstSpan gradient() const { return ConstSpan(slope).first(slope.size() - 1); }
};

/// The whole problem, min ‖Ax − b‖² + λ²‖x‖², over all ranks. This is the one place where they communicate
/// in a pass, so no method knows of them. D stands for the diagonal of the columns' lengths.
class System {
 public:
  /// Has a vector of its own multiplied by AᵀA in each pass, whoever makes it.
  class Rider {
   public:
    virtual ~Rider() = default;
    virtual Span board() = 0;
    virtual void alight() = 0;
  };

  /// Throws an Error for bad input.
  System(const LinearMap& matrix, ConstSpan b, const SolveOptions& options);

  Operator& matrix() { return *matrix_; }
  const Ranks& ranks() const { return ranks_; }
  const Survey& survey() const { return survey_; }
  MatrixView<const double> side_as_column() const { return {b_.data(), b_.size(), 1}; }
  double side_norm() const { return side_norm_; }
  std::size_t rows() const { return total_rows_; }
  std::size_t columns() const { return lengths_.size(); }
  double damping() const { return damping_; }
  /// Whether the damping alone keeps the condition number modest.
  bool well_damped() const { return damping_ >= 1e-3 * longest_; }
  std::size_t passes() const { return passes_; }
  /// For one that reads the matrix itself.
  void count_pass() { ++passes_; }

  /// Of the columns, with the damping; 0 for an empty one.
  const Vector& lengths() const { return lengths_; }
  double longest() const { return longest_; }
  double shortest() const { return shortest_; }  ///< Of those that are not empty.
  /// The longest column without the damping, over the same with it.
  double share_of_matrix() const { return share_of_matrix_; }
  std::size_t filled_columns() const { return filled_; }
  bool wide() const { return total_rows_ + few_null_directions < filled_; }

  /// `Operator::pass` over all ranks, in one all-reduce. v has a spare entry at its end.
  double pass(Span v, double keep, Span u);
  /// Borrows the rider, or drops it for null. The survey must say `has_second_lane`.
  void carry(Rider* rider) { rider_ = rider; }
  /// `jitter`, if given, disturbs each entry of b by as much as rounding does.
  void residual(Residual& out, ConstSpan x, Random* jitter = nullptr) { evaluate(out, x, 1, jitter); }
  /// The residual as if b were zero.
  void image(Residual& out, ConstSpan x) { evaluate(out, x, 0, nullptr); }

  double loss(double residual_norm) const {
    return residual_norm * residual_norm / static_cast<double>(rows());
  }
  /// From ‖Ax − b‖ alone.
  double loss(double row_norm, ConstSpan x) const;
  /// What a slope is multiplied by to give the gradient of the loss.
  double gradient_factor() const { return 2 / static_cast<double>(rows()); }
  /// Of the loss, at the cost of a pass.
  double gradient_norm(ConstSpan x);

  /// ‖Dx‖
  double scaled_norm(ConstSpan x) const;
  /// An error in x relative to x, as the worse of two views: the user's units, and columns of unit length.
  /// `side_norm` is for an x that solves another side than b.
  double relative_error(double plain, double scaled, ConstSpan x, std::optional<double> side_norm = {}) const;
  double distance(ConstSpan other, ConstSpan x, std::optional<double> side_norm = {}) const;
  /// The error that the gradient alone betrays, which is near the least that it can be.
  double visible_error(const Residual& residual, ConstSpan x) const;

 private:
  double measure_columns();
  void evaluate(Residual& out, ConstSpan x, double side_weight, Random* jitter);

  const Ranks& ranks_;
  std::unique_ptr<Operator> matrix_;
  Rider* rider_ = nullptr;
  ConstSpan b_;
  Survey survey_;
  Vector lengths_;
  std::size_t total_rows_ = 0;
  std::size_t filled_ = 0;
  std::size_t passes_ = 1;
  double damping_ = 0;
  double side_norm_ = 0;
  double longest_ = 0;
  double share_of_matrix_ = 1;
  double shortest_ = infinity;
  double start_size_ = 0;  ///< ‖Dx‖ at the start.
};

}  // namespace thalweg::least_squares
