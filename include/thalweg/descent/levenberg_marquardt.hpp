#pragma once
#include <cstddef>
#include <memory>

#include <thalweg/descent/bounds.hpp>
#include <thalweg/descent/residual_problem.hpp>
#include <thalweg/descent/stepper.hpp>

namespace thalweg {

class DampedSystem;

/// The diagonal D of the damping term.
enum class Damping {
  scaled,   ///< From the columns of J and the sizes of the parameters, so that units do not matter.
  uniform,  ///< A multiple of I, for parameters of one kind, such as the weights of a network.
};

struct LevenbergMarquardtOptions {
  Damping damping = Damping::scaled;
  double first_damping = 1e-3;  ///< λ at the start. D is of the size of the diagonal of JᵀJ.
  double shrink = 3;        ///< Divides λ after a step; scaled damping adapts it to how well the step did.
  double growth = 2;        ///< Multiplies λ after a refused trial; it doubles with each further one.
  double most_bend = 0.75;  ///< A trial is refused if 2‖a‖/‖v‖ is larger.
  /// Each further pass measures the bend again, along v + a/2. Where `bend` is a difference over the whole
  /// step, that follows the valley to higher order with the same factorisation.
  int bend_passes = 1;
  /// Variable projection (Golub and Pereyra, 1973): the linear parameters go undamped, and are solved for at
  /// each trial. It costs a further pass, and cuts across a valley that they would bend.
  bool project = false;
  Bounds bounds;
};

/// Levenberg-Marquardt with geodesic acceleration (Transtrum and Sethna, 2012):
///   (JᵀJ + λD) v = -Jᵀr,   (JᵀJ + λD) a = -Jᵀr″,   x <- x + v + a/2.
/// A step tries larger λ until the loss falls. It holds two square matrices, and three more if the problem
/// can fold.
class LevenbergMarquardt final : public Stepper {
 public:
  /// Borrows the problem, and moves the start into the bounds.
  LevenbergMarquardt(ResidualProblem& problem, ConstSpan start, LevenbergMarquardtOptions options = {});
  ~LevenbergMarquardt() override;

  Move step() override;
  /// Call between steps once the problem has other rows. It costs one loss, and keeps the point and λ.
  void problem_changed();

  ConstSpan point() const override { return point_; }
  double loss() const override { return loss_; }
  bool finite() const override { return finite_start_; }
  double gradient_norm() const override;
  std::size_t evaluations() const override;
  double damping() const { return damping_; }

 private:
  void update_metric();
  double shrink_after(double gain) const;
  double metric_norm(ConstSpan step) const;
  bool accelerate();
  double try_step();
  Move polish(double promised, double noise);
  void accept(double loss);

  ResidualProblem& problem_;
  LevenbergMarquardtOptions options_;
  std::unique_ptr<DampedSystem> system_;
  Vector point_, trial_, velocity_, acceleration_;
  Vector metric_;  ///< D
  Vector sizes_;   ///< The largest magnitude that each parameter has had.
  double loss_ = not_a_number;
  double damping_;
  double bend_per_length_ = infinity;  ///< 2‖a‖/‖v‖², as last measured.
  double last_polish_ = infinity;
  std::size_t evaluations_ = 0;
  bool finite_start_ = false;
};

/// How far rounding can move the residuals at x, in norm, given JᵀJ there.
double residual_rounding(const ResidualProblem& problem, ConstSpan x, const Matrix& gram);
/// How far that can move the loss.
double loss_rounding(double loss, double residual_rounding);

}  // namespace thalweg
