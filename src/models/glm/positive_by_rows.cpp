#include <algorithm>
#include <cmath>

#include <thalweg/kernels/symmetric.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/hessian.hpp"
#include "models/glm/normal_equations.hpp"
#include "models/glm/row_system.hpp"

// In the terms of row_system.hpp, the minimum over x ≥ 0 is x = max(Bᵀu, 0), where u minimises
//   ½ ‖max(Bᵀu, 0)‖² + ½ ridge ‖u‖² − b·u.
// That has no bounds and is quadratic in pieces, so Newton's method ends on the right piece in a few steps.
// Its Hessian is the row system of the columns in use.
namespace thalweg::glm {
namespace {

constexpr int most_steps = 60;
constexpr double good_residual = 1e-12;

class DualNewton {
 public:
  explicit DualNewton(const Problem& problem)
      : problem_(problem),
        system_(problem),
        ridge_(system_.ridge),
        b_(problem.data.targets.begin(), problem.data.targets.end()),
        mean_(system_.centre_targets(b_)),
        u_(b_.size()),
        residual_(b_.size()),
        move_(b_.size()),
        pulls_(problem.design.columns),
        pull_move_(pulls_.size()),
        x_(pulls_.size()) {
    system_.in_use.resize(x_.size());
    if (system_.rows.is_dense()) products_ = Matrix(u_.size(), u_.size());
  }

  Vector solve() && {
    open();
    const auto& interrupted = problem_.options.descent.interrupted;
    double previous = infinity, left = infinity;
    for (int step = 0; step < most_steps && !(interrupted && interrupted()); ++step) {
      const bool same_piece = choose_columns() == 0;
      // The ridge must not run away from steps that are still far from its minimum.
      if (step > 0 && left < 1) lighten();
      const double intercept = find_residual();
      left = norm(residual_) / norm(b_);
      const bool last_ridge = system_.ridge == ridge_;
      if (last_ridge && (left <= good_residual || (same_piece && !(left < previous / 2)))) {
        if (problem_.options.form.intercept) x_.push_back(intercept);
        return std::move(x_);
      }
      previous = last_ridge ? left : infinity;
      if (!aim(same_piece)) break;
      advance();
    }
    return {};
  }

 private:
  // Under a light ridge, with fewer columns in use than rows, a Newton step runs far past its piece. So the
  // ridge starts near the mean curvature that the columns give u, and falls.
  void open() {
    const std::size_t taken = std::min<std::size_t>(u_.size(), 8);
    double square = 0;
    problem_.design.for_each_entry({0, taken}, [&](std::size_t, std::size_t, double x) { square += x * x; });
    square /= static_cast<double>(taken);
    system_.ridge = std::max(ridge_, square / 20);
    add_scaled(u_, 1 / (square / 2 + system_.ridge), b_);
    pull(u_, pulls_);
  }

  void lighten() {
    const bool plenty = dot(system_.in_use, system_.in_use) > 1.5 * static_cast<double>(u_.size());
    system_.ridge = std::max(ridge_, system_.ridge / (plenty ? 100 : 4));
  }

  // out <- Bᵀv
  void pull(Vector v, Span out) {
    system_.centring.apply_transposed(v);
    system_.rows.combine(v, out);
  }

  // Sets x, and returns how many columns came into use or left it.
  std::size_t choose_columns() {
    Indices entering, leaving;
    for (std::size_t j = 0; j < x_.size(); ++j) {
      x_[j] = std::max(0.0, pulls_[j]);
      const double used = pulls_[j] > 0 ? 1 : 0;
      if (used != system_.in_use[j]) (used > 0 ? entering : leaving).push_back(j);
      system_.in_use[j] = used;
    }
    if (system_.rows.is_dense()) update_products(entering, leaving);
    return entering.size() + leaving.size();
  }

  void update_products(const Indices& entering, const Indices& leaving) {
    Indices used;
    for (std::size_t j = 0; j < x_.size(); ++j) {
      if (x_[j] > 0) used.push_back(j);
    }
    // Columns that have left leave their rounding behind, which may outweigh a light ridge.
    departed_ += leaving.size();
    const bool afresh = departed_ > 4 * used.size();
    if (afresh) departed_ = 0, std::ranges::fill(products_.values(), 0.0);
    system_.rows.update_gram(products_, afresh ? used : entering, Write::add);
    if (!afresh) system_.rows.update_gram(products_, leaving, Write::subtract);
  }

  // b − Bx − ridge u, from the rows themselves. Returns the intercept that goes with x.
  double find_residual() {
    system_.rows.score(x_, residual_);
    const double mean = system_.centring.apply(residual_);
    step_from(residual_, b_, -1, residual_);
    add_scaled(residual_, -system_.ridge, u_);
    system_.centring.project(residual_);
    return mean_ - mean - dot(problem_.design.centre, x_);
  }

  bool aim(bool same_piece) {
    if (!system_.rows.is_dense()) return system_.iterate(residual_, same_piece ? 1e-4 : 3e-2, move_);
    if (!same_piece || factor_ridge_ != system_.ridge) {
      factor_ = products_;
      factor_ridge_ = system_.ridge;
      if (!system_.factorise(factor_, 0)) return false;
    }
    move_ = residual_;
    cholesky_solve(factor_, move_);
    return true;
  }

  // Shortens the step until the slope at its end is nearly level. Those slopes need no pass.
  void advance() {
    pull(move_, pull_move_);
    const double fall = dot(residual_, move_), bend = system_.ridge * dot(move_, move_);
    double length = 1;
    for (int trial = 0; trial < 30; ++trial) {
      double rise = length * bend;
      for (std::size_t j = 0; j < x_.size(); ++j)
        rise += (std::max(pulls_[j] + length * pull_move_[j], 0.0) - x_[j]) * pull_move_[j];
      if (rise < 1.1 * fall) break;
      length *= std::max(fall / rise, 0.6);
    }
    add_scaled(u_, length, move_);
    add_scaled(pulls_, length, pull_move_);
  }

  const Problem& problem_;
  RowSystem system_;
  double ridge_;  ///< The problem's own. That of the system falls to it.
  Vector b_;
  double mean_;
  Vector u_, residual_, move_;
  Vector pulls_, pull_move_;  ///< Bᵀ times u and times its move.
  Vector x_;
  Matrix products_, factor_;  ///< Of the columns in use.
  std::size_t departed_ = 0;
  double factor_ridge_ = 0;
};

}  // namespace

Vector positive_by_rows(const Problem& problem) { return DualNewton(problem).solve(); }

}  // namespace thalweg::glm
