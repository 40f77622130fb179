#include "least_squares/iteration.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/passenger.hpp"

namespace thalweg::least_squares {
namespace {

// A run that took no more work than this gets checks that a long one goes without.
constexpr double cheap_work = 3e7;
// What starting over may cost where x is already near the solution, unless the run so far cost a tenth of it.
constexpr double second_opinion_work = 3e8;
constexpr double most_collecting_work = 1e10;
constexpr std::size_t spare_refinements = 4;

}  // namespace

Iteration::Iteration(System& system, Course& course, Vector& x, Krylov::Kind kind, std::uint64_t seed)
    : system_(system),
      course_(course),
      x_(x),
      kind_(kind),
      random_(seed),
      clear_of_null_space_(max_abs(x) == 0) {}

bool Iteration::cheap_so_far() const {
  return static_cast<double>(passes_in_attempt()) * system_.survey().pass_work <= cheap_work;
}

// A refinement, which has `jitter`, solves for its own residual to full precision.
bool Iteration::descend(Random* jitter) {
  fresh_ = false;
  system_.residual(residual_, x_, jitter);
  const double size = jitter != nullptr || system_.side_norm() == 0 ? residual_.norm : system_.side_norm();
  Krylov krylov(system_, *preconditioner_, x_, residual_, rounding_level * size, kind_);
  const bool settled = course_.run(krylov, most_steps_);
  spectrum_.include(krylov.spectrum());
  return settled;
}

// The first run. Where a probe will be needed, it carries one along.
bool Iteration::descend_with_passenger(Finding& found) {
  const Preconditioner& p = *preconditioner_;
  if (p.uniform() || p.factor != nullptr || system_.well_damped() || !system_.survey().has_second_lane)
    return descend(nullptr);
  const Passenger passenger(system_, p.scales, random_);
  const bool settled = descend(nullptr);
  if (passenger.proved_full_rank()) {
    spectrum_.include(passenger.spectrum());
    found.rank = system_.filled_columns();
  }
  return settled;
}

// An attempt with a limit has a factorisation behind it, which costs about four times its steps.
std::size_t Iteration::directions_worth_collecting(std::size_t passes_for_each) const {
  const double passes =
      std::min(4 * static_cast<double>(most_steps_), most_collecting_work / system_.survey().pass_work);
  const std::size_t affordable = static_cast<std::size_t>(passes) / std::max<std::size_t>(passes_for_each, 1);
  return std::clamp(affordable, most_steps_ == no_limit ? few_null_directions : 1,
                    NullSpace::most_directions(system_));
}

// A run from zero has no need of the null space, but may have missed a singular value. Among columns in mixed
// units one that matters can sink below rounding, and a probe then ends at a mixture of its direction and the
// null ones. That may hold too little of it to show, so more probes are asked.
// Returns false if a probe is far slower than the run, as it then has such a direction, and a factor can
// follow.
bool Iteration::look_for_faint_directions(NullSpace& null_space, Finding& found) {
  const bool limited = most_steps_ < Descent::default_budget / 2;
  const std::size_t most = limited ? 2 * most_steps_ : Descent::default_budget;
  const std::size_t witnesses = system_.longest() > 30 * system_.shortest() ? 3 : 1;
  const bool affordable = cheap_so_far();
  auto probe = affordable ? null_space.probe(random_, most) : NullSpace::Probe::unfinished;
  found.probed = probe != NullSpace::Probe::unfinished;
  found.deficient = probe == NullSpace::Probe::new_direction;
  if (probe == NullSpace::Probe::nothing_new) found.rank = system_.filled_columns();
  while (probe == NullSpace::Probe::new_direction && null_space.size() < witnesses && cheap_so_far())
    probe = null_space.probe(random_, most);
  spectrum_.include(null_space.spectrum());
  return found.probed || !affordable || !limited || course_.over();
}

// Returns whether x is, or can be made, the shortest solution.
bool Iteration::explore(NullSpace& null_space, Finding& found) {
  const Preconditioner& p = *preconditioner_;
  if (p.proves_full_rank() || system_.well_damped()) {
    found.rank = system_.filled_columns();
    return true;
  }
  if (clear_of_null_space_) return look_for_faint_directions(null_space, found);
  if (p.uniform() && system_.wide()) {
    found.kind = Finding::Kind::not_shortest;
    return false;
  }
  // Unless the preconditioner does much, starting over costs less than collecting the directions.
  const bool mild = p.uniform() || (p.factor == nullptr && system_.longest() <= 100 * system_.shortest());
  const std::size_t most = std::min(most_steps_, Descent::default_budget), before = system_.passes();
  auto probe = null_space.probe(random_, most);
  std::size_t room = mild ? 0 : directions_worth_collecting(system_.passes() - before);
  if (null_space.expected_size() > 2 * static_cast<double>(room) + 8) room = 0;
  while (probe == NullSpace::Probe::new_direction && null_space.size() <= room)
    probe = null_space.probe(random_, most);
  spectrum_.include(null_space.spectrum());
  if (null_space.size() > 0) found.kind = Finding::Kind::not_shortest;
  if (probe == NullSpace::Probe::nothing_new) found.rank = system_.filled_columns() - null_space.size();
  return probe == NullSpace::Probe::nothing_new;
}

// Without scaling, a direction that matters can sink below rounding and pass for null.
bool Iteration::fits_alike(ConstSpan other, double condition) {
  Vector difference(x_.size());
  step_from(difference, other, -1, x_);
  Residual image;
  system_.image(image, difference);
  const double moved = image.norm * condition;
  return system_.relative_error(moved / system_.shortest(), moved, x_) <= error_limit;
}

// Keeps the point that there is, unless the new one passes.
Finding Iteration::start_over_unscaled(Finding found) {
  if (course_.over()) return found;
  Vector kept = x_;
  const double condition = spectrum_.condition();
  const bool only_the_start_goes = preconditioner_->uniform();
  std::size_t most = most_steps_;
  if (!only_the_start_goes && found.error < 1e-3) {
    const auto affordable = static_cast<std::size_t>(second_opinion_work / system_.survey().pass_work);
    most = std::min(most, std::max(affordable, 10 * passes_in_attempt()));
  }
  std::ranges::fill(x_, 0.0);
  clear_of_null_space_ = true;
  Finding second = attempt(Preconditioner::none(system_), most);
  const bool better = only_the_start_goes
                          ? second.error < found.error
                          : second.converged() && (system_.damping() > 0 || fits_alike(kept, condition));
  if (better) return second;
  copy(x_, kept);
  fresh_ = clear_of_null_space_ = false;
  return found;
}

// The perturbation bound of least squares (Wedin, 1973), in the variables of the diagonal scaling.
Iteration::Errors Iteration::worst_errors() const {
  const Preconditioner& p = *preconditioner_;
  // No probe has looked for singular values under those seen, if the damping puts a floor under them.
  const double floor =
      system_.well_damped() && p.factor == nullptr ? system_.damping() / system_.longest() : 1;
  const double inverse_norm = p.amplification / std::min(floor, spectrum_.smallest);
  const double matrix_norm = std::max(1.0, spectrum_.largest);
  const double share = system_.share_of_matrix();
  const double size = p.uniform() ? system_.longest() * norm(x_) : system_.scaled_norm(x_);
  const auto relative = [&](double scaled) {
    return system_.relative_error(scaled / (p.uniform() ? system_.longest() : system_.shortest()), scaled,
                                  x_);
  };
  return {relative(rounding_level * inverse_norm * (share * system_.side_norm() + matrix_norm * size)),
          relative(rounding_level * inverse_norm * inverse_norm * share * matrix_norm * residual_.norm)};
}

// Corrects x from fresh residuals until the corrections stop shrinking. Their size is then that of the error.
std::optional<double> Iteration::refine(const NullSpace& null_space) {
  Random jitter(random_() + system_.ranks().index());
  // A correction or two can be small by luck, so more must agree where they cost little.
  const bool thorough = cheap_so_far();
  const std::size_t witnesses = thorough ? 4 : 2;
  Vector corrections;
  double error = infinity;
  while (error > error_limit && corrections.size() < witnesses + spare_refinements) {
    const Vector from = x_;
    if (!descend(&jitter)) return {};
    if (!clear_of_null_space_) null_space.remove_from(x_);
    const double last = corrections.emplace_back(system_.distance(from, x_));
    if (!thorough && last <= error_limit / 1000) return last;
    if (corrections.size() < witnesses) continue;
    error = std::ranges::max(ConstSpan(corrections).last(witnesses));
    if (corrections.size() > witnesses && last > error / 2) break;
  }
  return error;
}

Spectrum Iteration::spectrum_in_user_units() {
  const Preconditioner& p = *preconditioner_;
  const double longest = system_.longest();
  if (spectrum_.largest == 0) return {longest, system_.shortest()};
  if (p.uniform()) return {longest * spectrum_.largest, longest * spectrum_.smallest};
  if (p.factor != nullptr) {
    return {std::max(longest, p.factor->norm(system_.lengths(), random_)),
            std::min(1.0, spectrum_.smallest) / p.factor->inverse_norm(p.scales, random_)};
  }
  // Scaling hides the true figures. These hold if the singular vectors are spread evenly, or lie on one
  // column.
  const double root = std::sqrt(static_cast<double>(system_.filled_columns()));
  return {std::max(longest, spectrum_.largest * norm(system_.lengths()) / root),
          std::min(system_.shortest(), spectrum_.smallest * root / norm(p.scales))};
}

Finding Iteration::attempt(const Preconditioner& preconditioner, std::size_t most_steps) {
  preconditioner_ = &preconditioner;
  most_steps_ = most_steps;
  first_pass_ = system_.passes();
  spectrum_ = {};
  clear_of_null_space_ = clear_of_null_space_ && preconditioner.uniform();
  Finding found;
  NullSpace null_space(system_, course_, preconditioner);
  const bool solved = descend_with_passenger(found) && (found.rank || explore(null_space, found));
  found.spectrum = spectrum_in_user_units();
  if (!solved) return found.kind == Finding::Kind::not_shortest ? start_over_unscaled(found) : found;

  const double in_null_space = clear_of_null_space_ ? 0 : null_space.remove_from(x_);
  system_.residual(residual_, x_);
  Errors errors = worst_errors();
  if (std::max(errors.in_side, system_.visible_error(residual_, x_)) > error_limit / 10) {
    const std::optional<double> measured = refine(null_space);
    if (!measured) return {.spectrum = found.spectrum};
    system_.residual(residual_, x_);
    // No residual shows how far rounding has carried x into the null space.
    const double drift = found.rank == system_.filled_columns() ? 0 : epsilon * spectrum_.condition();
    errors = {std::max(*measured, drift), worst_errors().in_gradient};
  }
  fresh_ = true;
  found.kind = Finding::Kind::judged;
  found.error =
      std::max({errors.in_side, errors.in_gradient, in_null_space, system_.visible_error(residual_, x_)});
  // Slight damping turns a null space into singular values that only a run from zero keeps clear of.
  const bool null_space_at_fault = null_space.size() > 0 || system_.damping() > 0;
  return found.converged() || clear_of_null_space_ || !null_space_at_fault ? found
                                                                           : start_over_unscaled(found);
}

}  // namespace thalweg::least_squares
