#include "least_squares/strategy.hpp"

#include <algorithm>
#include <optional>

#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/direct.hpp"
#include "least_squares/iteration.hpp"

namespace thalweg::least_squares {
namespace {

constexpr double trivial_work = 2e5;
constexpr double slight_work = 3e7;
constexpr double most_factor_work = 1e10;
constexpr double passes_worth_a_factor = 25;
constexpr double passes_after_a_failure = 300;
constexpr double passes_to_find_null_space = 1000;

// The choices of `auto`. How many steps a matrix needs shows only by trying, so a factor that is not plainly
// cheap is bought once the steps have cost a quarter of its price.
class Strategy {
 public:
  Strategy(System& system, const SolveOptions& options, std::size_t budget, Stopwatch clock)
      : system_(system),
        options_(options),
        x_(options.start.empty() ? Vector(system.columns()) : options.start),
        course_(system, options.descent, x_, budget, clock),
        iteration_(system, course_, x_,
                   options.descent.method == "lsmr" ? Krylov::Kind::lsmr : Krylov::Kind::cg,
                   options.descent.seed) {}

  Attempt run() {
    if (options_.descent.method == "auto")
      choose();
    else
      iterate(Preconditioner::none(system_), no_limit, options_.descent.method);
    Attempt attempt{course_.finish(), found_};
    attempt.run.method = method_;
    attempt.residual_norm = residual_norm();
    attempt.run.loss = system_.loss(attempt.residual_norm, x_);
    return attempt;
  }

 private:
  double residual_norm() {
    if (leapt_to_) return *leapt_to_;
    if (const Residual* fresh = iteration_.fresh_residual()) return fresh->row_norm;
    Residual residual;
    system_.residual(residual, x_);
    return residual.row_norm;
  }

  void choose() {
    const double pass = system_.survey().pass_work;
    const double qr = affordable(qr_work(system_)), cholesky = affordable(BandCholesky::work(system_));
    // A matrix that is about square is seldom well conditioned, so steps have less chance.
    const bool squarish = system_.rows() < 2 * system_.columns() && system_.columns() < 2 * system_.rows();
    const double plainly_cheap = std::max(trivial_work, (squarish ? 5 : 1) * passes_worth_a_factor * pass);
    if (const double wide = affordable(wide_work(system_)); wide < cholesky) {
      if (wide > plainly_cheap && iterate(diagonal(), steps_before_paying(wide), "cg")) return;
      if (try_wide_factor()) return;
    }
    const double by_factor = std::min(cholesky, plainly_cheap) + passes_with_factor * pass;
    if (qr <= std::max(trivial_work, by_factor) && qr <= plainly_cheap) return leap_by_qr();
    // A factor that fails has shown that steps would be many.
    const bool qr_follows = qr <= passes_after_a_failure * pass;
    if (cholesky <= plainly_cheap && try_sound_factor(qr_follows)) return;
    if (factor_ && qr_follows) return leap_by_qr();

    const double price = std::min(qr, factor_ ? (usable_factor() ? 0 : infinity) : cholesky);
    if (price < infinity && iterate(diagonal(), steps_before_paying(price), "cg")) return;
    const bool qr_is_dear = qr > std::max(slight_work, passes_to_find_null_space * pass);
    if (!factor_ && cholesky < infinity && try_sound_factor(!qr_is_dear)) return;
    if (qr_is_dear && usable_factor() && iterate(by_factor_, steps_before_paying(qr), "cholesky")) return;
    if (qr < infinity) return leap_by_qr();
    if (found_.kind != Finding::Kind::judged) iterate(diagonal(), no_limit, "cg");
  }

  std::size_t steps_before_paying(double price) const {
    return price < infinity ? 20 + static_cast<std::size_t>(price / system_.survey().pass_work / 4)
                            : no_limit;
  }

  double affordable(double work) const {
    const double most = std::max(most_factor_work, 4 * passes_worth_a_factor * system_.survey().pass_work);
    return options_.factor && work <= most && course_.has_time_for(work) ? work : infinity;
  }

  // Scaling has to be paid for with a probe of the null space, which a wide matrix is sure to have.
  Preconditioner diagonal() const {
    const bool probe_is_cheap = system_.survey().has_second_lane && system_.rows() >= 4 * system_.columns();
    const bool alike = system_.longest() <= (probe_is_cheap ? 1.3 : 3) * system_.shortest();
    return alike || (system_.wide() && !system_.well_damped()) ? Preconditioner::none(system_)
                                                               : Preconditioner::by_columns(system_);
  }

  // These return whether the work is over.
  bool iterate(const Preconditioner& preconditioner, std::size_t most_steps, const std::string& method) {
    method_ = method;
    found_ = iteration_.attempt(preconditioner, most_steps);
    return found_.converged() || course_.over();
  }

  bool try_sound_factor(bool qr_follows) {
    if (factor_.emplace(system_, !qr_follows).replaced_pivots() > 0 && qr_follows) return false;
    Random random(options_.descent.seed);
    by_factor_ = Preconditioner::by_factor(system_, *factor_, random);
    return by_factor_.proves_full_rank() && iterate(by_factor_, no_limit, "cholesky");
  }

  // A factor that proves nothing still shortens the iteration, if it has left few directions open.
  bool usable_factor() const {
    return factor_ && !by_factor_.proves_full_rank() && by_factor_.amplification < 1e9 &&
           factor_->replaced_pivots() <= NullSpace::most_directions(system_);
  }

  bool try_wide_factor() {
    const std::optional<Direct> direct = solve_wide(system_, system_.side_as_column(), options_.descent.seed);
    if (!direct) return false;
    method_ = "cholesky";
    course_.leap([&] { return land_on(*direct); });
    return true;
  }

  void leap_by_qr() {
    method_ = "qr";
    factor_.reset();
    course_.leap(
        [&] { return land_on(solve_by_qr(system_, system_.side_as_column(), options_.descent.seed)); });
  }

  // Returns the loss.
  double land_on(const Direct& direct) {
    copy(x_, direct.x.row(0));
    found_ = direct.finding(0);
    leapt_to_ = direct.residual_norms[0];
    return system_.loss(*leapt_to_, x_);
  }

  System& system_;
  const SolveOptions& options_;
  Vector x_;
  Course course_;
  Iteration iteration_;
  std::optional<BandCholesky> factor_;
  Preconditioner by_factor_;
  Finding found_;
  std::optional<double> leapt_to_;  ///< ‖Ax − b‖ after a direct solve.
  std::string method_;
};

}  // namespace

Attempt solve_system(System& system, const SolveOptions& options, std::size_t budget, Stopwatch clock) {
  return Strategy(system, options, budget, clock).run();
}

}  // namespace thalweg::least_squares
