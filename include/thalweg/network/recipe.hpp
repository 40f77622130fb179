#pragma once
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <variant>

#include <thalweg/descent/options.hpp>
#include <thalweg/minimize/minimize.hpp>
#include <thalweg/network/layers.hpp>

// Training to the letter of a recipe: that of scikit-learn's multilayer perceptrons. Where `train_network`
// picks the scaling, the rate and the end, this picks nothing.
namespace thalweg {

/// What turns a network's outputs into predictions, and the loss of a row that goes with it.
enum class Link {
  identity,  ///< Half the squared error, summed over the outputs.
  exp,       ///< Half the Poisson deviance, likewise.
  logistic,  ///< The negative log-likelihood of a target of 0 or 1, likewise.
  softmax,   ///< The negative log-likelihood of the class, which is the one column of targets.
};

/// Read in place, whatever the precision of the training.
struct RecipeRows {
  std::variant<MatrixView<const double>, MatrixView<const float>, SparseView> inputs;
  MatrixView<const double> targets;
  ConstSpan weights;  ///< Empty, or one that is not negative for each row.
};

/// The loss of a batch is (Σ weight · loss + alpha/2 · Σ w²) / Σ weight, for the weights w but not the
/// biases.
struct Recipe {
  enum class Solver { adam, momentum, nesterov, lbfgs };
  enum class Course {
    constant,
    inverse,   ///< After each epoch the rate is `rate` / (rows seen + 1)^`power`.
    adaptive,  ///< Where the run would stop, a rate above 1e-6 is instead divided by 5.
  };

  Options descent;  ///< Its callbacks, threads and seed are used.
  Shape shape;
  Link link = Link::identity;
  double alpha = 0;
  Solver solver = Solver::adam;
  double rate = 1e-3;
  Course course = Course::constant;
  double power = 0.5;
  double momentum = 0.9;
  double square_memory = 0.999;  ///< Adam's β₂.
  double floor = 1e-8;           ///< Adam's ε, added to the root before its bias is corrected.
  std::size_t batch = 200;
  bool shuffle = true;
  std::size_t epochs = 200;          ///< For `lbfgs`, steps.
  std::size_t evaluations = 15'000;  ///< The most for `lbfgs`.
  /// The run stops once more than `patience` epochs in a row have gained less than this, in the loss or else
  /// in the validation score. For `lbfgs`, once no slope is larger.
  double tolerance = 1e-4;
  double patience = 10;
  /// Rows to score after each epoch, by R² or accuracy. The parameters of the best epoch are kept.
  std::optional<RecipeRows> validation;
  std::function<void(double loss, std::optional<double> score)> on_epoch;
};

/// What a later call needs in order to go on as if there had been no break.
struct RecipeMemory {
  std::size_t steps = 0;
  std::size_t rows_seen = 0;
  std::optional<double> rate;
  Vector mean;  ///< Adam's first moments, or the velocity. Empty at rest.
  Vector mean_square;
  double best = -infinity;  ///< The validation score, or minus the loss.
  std::size_t idle_epochs = 0;
};

/// `losses` has the mean of each epoch's batches. Under `Link::identity`, the errors in the losses that are
/// reported are averaged over the outputs. `stopped_by` is `steps` if the epochs or evaluations ran out.
struct RecipeRun : Result {
  Vector validation_scores;
};

/// Moves the parameters in place. T is float or double, and is the precision of all solvers but `lbfgs`.
/// A run that diverges is a result, and puts back the parameters that it began with.
template <class T>
RecipeRun train_by_recipe(std::span<T> parameters, const RecipeRows& rows, const Recipe& recipe,
                          RecipeMemory& memory);

}  // namespace thalweg
