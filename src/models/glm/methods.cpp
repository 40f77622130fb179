#include "models/glm/methods.hpp"

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/minibatch.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/evaluate.hpp"
#include "models/glm/lasso_stepper.hpp"
#include "models/glm/newton_stepper.hpp"
#include "models/glm/orthant_stepper.hpp"
#include "models/glm/verdict.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t budget = 20'000;

Vector standard_start(const Problem& problem) {
  if (problem.options.start.empty()) return {};
  Vector theta = problem.to_standard(problem.options.start);
  problem.fix_classes(theta);
  return theta;
}

Vector user_start(const Problem& problem) {
  return problem.options.start.empty() ? Vector(problem.user_size()) : problem.options.start;
}

GlmFit finish(Descent& descent, Problem& problem, ModelStepper& stepper) {
  descent.run();
  GlmFit fit{{descent.finish()}};
  fit.method = stepper.name();
  give_verdict(fit, problem, stepper);
  fit.evaluations = stepper.evaluations();
  return fit;
}

GlmFit finish_lasso(Descent& descent, Problem& problem, LassoStepper& few) {
  while (!too_many_in_use(problem, few.theta()) && descent.step()) {
  }
  if (!too_many_in_use(problem, few.theta())) return finish(descent, problem, few);
  OrthantStepper many(problem, few.here().theta);
  descent.hand_over(many);
  return finish(descent, problem, many);
}

// Where hundreds of coefficients may be in use, and a pass costs little beside a factor of their Hessian.
bool lbfgs_comes_first(const Problem& problem) {
  const StandardDesign& design = problem.design;
  const bool keeps_most = problem.options.l1 == 0 && problem.options.l2 > 0;
  const double factoring = factoring_cost(std::min(problem.size(), most_dense_coefficients), 0);
  return problem.size() > 256 && (design.sparse() != nullptr || keeps_most) &&
         factoring > 4 * problem.likelihood.pass_cost();
}

// The loss of the rows of a minibatch, over the user's coefficients or over the standard ones.
class RowBatches final : public BatchLoss<double> {
 public:
  RowBatches(Problem& problem, HeldOut* held_out, bool standard)
      : problem_(problem), held_out_(held_out), standard_(standard), gradient_(problem.size()) {}

  std::size_t rows() const override { return problem_.design.rows; }

  double sum(ConstSpan x, std::span<const std::size_t> rows, double factor, Span gradient,
             std::size_t) override {
    const Vector theta = theta_of(x);
    const double weight = factor * static_cast<double>(this->rows()) / problem_.targets.weight;
    const double share = factor * static_cast<double>(rows.size());
    const double loss = weight * problem_.likelihood.evaluate_rows(rows, theta, gradient_);
    for (std::size_t j = 0; j < theta.size(); ++j) {
      gradient_[j] = weight * gradient_[j] + share * 2 * problem_.l2[j] * theta[j];
      if (problem_.held[j] && standard_) gradient_[j] = 0;
    }
    standard_ ? copy(gradient, gradient_) : problem_.gradient_to_user(gradient_, gradient);
    return loss + share * (problem_.penalty(theta) + problem_.targets.least_loss);
  }

  double loss(ConstSpan x) override {
    Iterate point{theta_of(x)};
    problem_.evaluate(point);
    return point.loss + problem_.targets.least_loss;
  }

  std::optional<double> validation_loss(ConstSpan x) override {
    if (held_out_ == nullptr) return {};
    return held_out_->metrics(coefficients_of(x)).loss;
  }

  Vector coefficients_of(ConstSpan x) const {
    if (!standard_) return {x.begin(), x.end()};
    Vector coefficients(problem_.user_size());
    problem_.to_user(x, coefficients);
    return coefficients;
  }

 private:
  Vector theta_of(ConstSpan x) const {
    return standard_ ? Vector(x.begin(), x.end()) : problem_.to_standard(x);
  }

  Problem& problem_;
  HeldOut* held_out_;
  bool standard_;
  Vector gradient_;
};

void validate_batches(const GlmOptions& options) {
  if (options.l1 > 0)
    throw Error("Minibatches cannot fit an L1 penalty. Leave out the batch and the epochs.");
  if (options.descent.ranks->count() > 1) throw Error("Minibatches run in one process only.");
  if (!options.descent.rate && options.descent.stop.gradient_tolerance) {
    throw Error("With minibatches, a gradient tolerance needs a rate.");
  }
}

// Brings the classes of another method's answer to the form that the default's has.
void fix_classes(GlmFit& fit, const Problem& problem) {
  if (problem.likelihood.outputs() == 1 || problem.penalised() || !all_finite(fit.parameters)) return;
  Vector theta = problem.to_standard(fit.parameters);
  problem.fix_classes(theta);
  problem.to_user(theta, fit.parameters);
}

}  // namespace

GlmFit fit_by_default(Problem& problem, const Options& options, Stopwatch clock) {
  if (problem.l1.empty()) {
    NewtonStepper stepper(problem, standard_start(problem));
    Descent descent(stepper, options, budget, clock);
    return finish(descent, problem, stepper);
  }
  if (!lbfgs_comes_first(problem)) {
    LassoStepper few(problem, standard_start(problem));
    Descent descent(few, options, budget, clock);
    return finish_lasso(descent, problem, few);
  }
  OrthantStepper opening(problem, standard_start(problem), OrthantStepper::Role::opening);
  Descent descent(opening, options, budget, clock);
  while (descent.step() && !opening.has_opened()) {
  }
  if (descent.last_move() == Move::settled && opening.verdict().passed())
    return finish(descent, problem, opening);
  LassoStepper few(problem, opening.here().theta, opening.is_near());
  descent.hand_over(few);
  return finish_lasso(descent, problem, few);
}

GlmFit fit_by_named_method(Problem& problem, Options options) {
  options.names = coefficient_names(problem.options, problem.design.columns);
  GlmFit fit{minimize(objective_of(problem), user_start(problem), options)};
  fix_classes(fit, problem);
  fit.metrics = metrics_at(problem, fit.parameters);
  const bool ended_by_itself = fit.outcome == Outcome::converged || fit.outcome == Outcome::stalled ||
                               fit.outcome == Outcome::unbounded;
  if (!ended_by_itself || problem.penalised()) return fit;

  // A general method cannot tell a minimum from a loss that levels off on the way to infinity.
  const Options quiet{.interrupted = problem.options.descent.interrupted, .ranks = options.ranks};
  GlmFit reference = fit_by_default(problem, quiet, {});
  if (reference.outcome == Outcome::separable) {
    fit.outcome = reference.outcome;
    fit.message = std::move(reference.message);
    fit.parameters = std::move(reference.parameters);
    fit.loss = reference.loss;
    fit.metrics = reference.metrics;
    fit.separation = std::move(reference.separation);
    fit.redundant = std::move(reference.redundant);
  } else if (fit.outcome == Outcome::converged) {
    fit.exact = reference.exact;
    fit.exact_columns = std::move(reference.exact_columns);
  }
  return fit;
}

GlmFit fit_by_batches(Problem& problem, HeldOut* held_out, Stopwatch clock) {
  const GlmOptions& given = problem.options;
  validate_batches(given);
  // With no rate to keep to, the steps are free of the columns' units.
  const bool standard = !given.descent.rate;
  RowBatches batches(problem, held_out, standard);
  Options options = given.descent;
  if (standard && options.on_step) {
    options.on_step = [&](Progress progress) {
      progress.point = progress.gradient = {};
      given.descent.on_step(progress);
    };
  }
  const std::string method = chosen_method(options);
  MinibatchPlan plan{.method = method == "auto" ? "adam" : method, .epochs = given.epochs};
  plan.batch = given.batch.value_or(plan.batch);
  plan.own_rate = 0.05 * (plan.method == "adam" ? problem.unit() : 1);
  Vector start = standard ? standard_start(problem) : user_start(problem);
  if (standard) start.resize(problem.size());

  GlmFit fit{{descend_by_batches<double>(batches, start, plan, options, clock)}};
  fit.parameters = batches.coefficients_of(fit.parameters);
  for (Vector& point : fit.path) point = batches.coefficients_of(point);
  fix_classes(fit, problem);
  fit.metrics = metrics_at(problem, fit.parameters);
  if (fit.outcome != Outcome::stopped) return fit;
  Vector theta = problem.to_standard(fit.parameters);
  problem.fix_classes(theta);
  NewtonStepper checker(problem, std::move(theta));
  give_verdict(fit, problem, checker);
  return fit;
}

}  // namespace thalweg::glm
