#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/minimize/analyze.hpp>

#include "network/probe.hpp"
#include "network/recipe/check.hpp"
#include "network/recipe/stepper.hpp"

namespace thalweg {
namespace {

constexpr std::size_t sample_rows = 64;
constexpr std::size_t curvature_products = 16;
constexpr double blow_up = 10;
constexpr double least_relative_gain = 2.2e-9;  ///< Of a step of lbfgs: the default of SciPy's L-BFGS-B.

std::string method_of(const Recipe& recipe) {
  constexpr const char* names[] = {"adam", "momentum", "nesterov", "lbfgs"};
  return names[static_cast<std::size_t>(recipe.solver)];
}

Objective objective_of(RecipeLoss<double>& loss, RowList rows) {
  const auto loss_and_gradient = [&loss, rows](ConstSpan x, Span gradient) {
    const auto keep = [&](std::size_t first, ConstSpan slice) {
      copy(gradient.subspan(first, slice.size()), slice);
    };
    return loss.differentiate(x, rows, keep).minimised;
  };
  return {.loss_and_gradient = loss_and_gradient, .exact = true};
}

// Judges a run from a few rows. It borrows its arguments.
class Witness {
 public:
  Witness(const RecipeRows& rows, const Recipe& recipe, Vector start)
      : recipe_(recipe),
        rows_(spread_rows(rows.targets.rows, sample_rows)),
        loss_(rows, recipe, 1),
        start_(std::move(start)),
        start_loss_(loss_at(start_)) {}

  ConstSpan start() const { return start_; }
  double start_loss() const { return start_loss_; }

  /// How a run that ended at `end` went wrong, or nothing.
  std::string wreck(const RecipeRun& run, ConstSpan end, bool overflowed) {
    if (overflowed || !all_finite(end))
      return fmt::format("The loss overflowed in epoch {}.", run.losses.size() + 1);
    if (run.losses.empty() || max_abs(run.losses) <= blow_up * start_loss_) return {};
    // Noise alone shakes a trained network far above its own loss, but not above that of an empty one.
    const double ceiling = blow_up * std::max(start_loss_, loss_at(Vector(end.size())));
    const auto lost = [&] { return run.loss > ceiling ? loss_at(end) > ceiling : ignores_inputs(end); };
    if (max_abs(run.losses) <= ceiling || !lost()) return {};
    return fmt::format("The loss shot up from {} to {}, and the network never recovered.",
                       rounded(start_loss_), rounded(max_abs(run.losses)));
  }

  /// Adds the curvature at the start, and what it means for the rate.
  void diagnose(RecipeRun& run) {
    const bool adam = recipe_.solver == Recipe::Solver::adam;
    AnalyzeOptions options{.products = curvature_products};
    if (!adam && recipe_.momentum < 1) options.descent = {.method = run.method, .momentum = recipe_.momentum};
    const Shape& shape = recipe_.shape;
    for (std::size_t i = 0; i < shape.layers(); ++i) {
      options.groups.push_back({layer_name(shape, i), shape.offset(i + 1) - shape.offset(i)});
    }
    run.diagnosis = analyze(objective_of(loss_, rows_), start_, options);
    const Curvature& curvature = run.diagnosis->curvature;
    if (!curvature.rate_limit || curvature.stiffest.empty()) return;
    run.message += fmt::format(" At the start, the top curvature is {}, most of all in {}.",
                               rounded(curvature.max), curvature.stiffest.front().name);
    run.message +=
        adam ? fmt::format(" Adam moves each weight by up to about its rate, {}.", rounded(recipe_.rate))
             : fmt::format(" That limits the rate to {}, and less as the weights grow; it is {}.",
                           rounded(*curvature.rate_limit), rounded(recipe_.rate));
  }

 private:
  double loss_at(ConstSpan x) { return loss_.value(x, rows_).reported; }

  // A huge step can switch off every unit, which leaves a modest loss.
  bool ignores_inputs(ConstSpan x) {
    const Matrix outputs = loss_.outputs(x, rows_);
    const auto same = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(a); };
    for (std::size_t i = 1; i < outputs.rows(); ++i) {
      if (!std::ranges::equal(outputs.row(i), outputs.row(0), same)) return false;
    }
    return outputs.rows() > 1;
  }

  const Recipe& recipe_;
  std::vector<std::size_t> rows_;
  RecipeLoss<double> loss_;
  Vector start_;
  double start_loss_;
};

RecipeRun train_by_lbfgs(ConstSpan start, const RecipeRows& rows, const Recipe& recipe) {
  const std::vector<std::size_t> all = spread_rows(rows.targets.rows);
  RecipeLoss<double> loss(rows, recipe, all.size());
  const Objective objective = objective_of(loss, all);
  Options options = recipe.descent;
  options.method = "lbfgs";
  options.stop = {.steps = recipe.epochs};
  const auto stepper = make_stepper(objective, start, options);
  Descent descent(*stepper, options);
  const auto flat = [&] { return max_abs(stepper->gradient()) <= recipe.tolerance; };
  const auto spent = [&] { return stepper->evaluations() >= recipe.evaluations; };
  for (double before = stepper->loss(); !flat() && !spent() && descent.step(); before = stepper->loss()) {
    if (before - stepper->loss() <= least_relative_gain * before) break;
  }
  RecipeRun run{{descent.finish()}};
  run.loss = loss.value(run.parameters, all).reported;
  if (run.outcome != Outcome::stalled) return run;
  run.outcome = Outcome::stopped;
  run.stopped_by = flat() ? StoppedBy::gradient : spent() ? StoppedBy::steps : StoppedBy::loss_change;
  run.message = fmt::format("Stopped after {}, as {}.", counted(run.steps, "step"),
                            flat()    ? "the gradient was within the tolerance"
                            : spent() ? "the evaluations were spent"
                                      : "the loss no longer fell");
  return run;
}

template <class T>
RecipeRun train_by_epochs(std::span<T> x, const RecipeRows& rows, const Recipe& recipe,
                          RecipeMemory& memory) {
  Witness witness(rows, recipe, Vector(x.begin(), x.end()));
  RecipeStepper<T> stepper(x, rows, recipe, memory, witness.start_loss());
  const std::size_t batches = (rows.targets.rows - 1) / recipe.batch + 1;
  Options options = recipe.descent;
  options.stop = {.steps = std::min(recipe.epochs, SIZE_MAX / batches) * batches};
  Descent descent(stepper, options);
  descent.run();
  RecipeRun run{{descent.finish()}};
  stepper.finish(run);
  run.method = method_of(recipe);
  if (run.outcome == Outcome::invalid_start || run.stopped_by == StoppedBy::interrupt) return run;

  if (std::string wreck = witness.wreck(run, Vector(x.begin(), x.end()), stepper.overflowed());
      !wreck.empty()) {
    run.outcome = Outcome::diverged;
    run.message = std::move(wreck);
    witness.diagnose(run);
    run.message += " Scale the inputs and the targets, or lower the rate. The starting weights are kept.";
    std::ranges::copy(witness.start(), x.begin());
    memory = {};
    return run;
  }
  run.outcome = Outcome::stopped;
  if (stepper.settled()) run.stopped_by = recipe.validation ? StoppedBy::validation : StoppedBy::loss_change;
  run.message = fmt::format("Stopped after {}, {}.", counted(run.losses.size(), "epoch"),
                            !stepper.settled()  ? "as asked"
                            : recipe.validation ? "as the validation score no longer rose"
                                                : "as the loss no longer fell");
  return run;
}

}  // namespace

template <class T>
RecipeRun train_by_recipe(std::span<T> parameters, const RecipeRows& rows, const Recipe& recipe,
                          RecipeMemory& memory) {
  check_recipe(parameters.size(), rows, recipe, memory);
  const ThreadLimit threads(recipe.descent.threads);
  const bool whole = recipe.solver == Recipe::Solver::lbfgs;
  RecipeRun run = whole ? train_by_lbfgs(Vector(parameters.begin(), parameters.end()), rows, recipe)
                        : train_by_epochs(parameters, rows, recipe, memory);
  std::ranges::copy(std::exchange(run.parameters, {}), parameters.begin());
  run.method = method_of(recipe);
  if (run.outcome == Outcome::invalid_start) run.message += " Scale the inputs and the targets.";
  return run;
}

template RecipeRun train_by_recipe(std::span<float>, const RecipeRows&, const Recipe&, RecipeMemory&);
template RecipeRun train_by_recipe(std::span<double>, const RecipeRows&, const Recipe&, RecipeMemory&);

}  // namespace thalweg
