#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/base/ranks.hpp>
#include <thalweg/base/vector.hpp>
#include <thalweg/descent/bounds.hpp>
#include <thalweg/descent/schedule.hpp>

namespace thalweg {

/// Rules that end a run; the first that holds wins. With none, the method decides.
struct StopRules {
  std::optional<std::size_t> steps;          ///< Moves made.
  std::optional<double> gradient_tolerance;  ///< On the Euclidean norm, in the user's units.
  std::optional<double> loss_tolerance;      ///< On the absolute change in one step, in the user's units.
  std::optional<double> seconds;             ///< Wall time.
};

/// Where a run stands. The spans last until the callback returns.
struct Progress {
  std::size_t step = 0;  ///< 0 at the start.
  ConstSpan point;       ///< Empty where a job keeps its parameters in another form.
  ConstSpan gradient;    ///< Empty where the method has none at hand.
  double loss = 0;
  std::optional<double> validation_loss;
  std::optional<double> share_done;  ///< From 0 to 1, where the end is known.
  double seconds = 0;
};

/// What every run can be told. Each job nests this in its own options.
struct Options {
  std::string method = "auto";     ///< One of `methods()`, or one that the job adds.
  std::optional<double> rate;      ///< The learning rate. With method `auto`, it selects `gd`.
  std::optional<double> momentum;  ///< Share of the last move that is kept, in [0, 1); 0.9 by default.
  double weight_decay = 0;         ///< Each step shrinks the parameters by rate * weight_decay.
  Schedule schedule = Schedule::constant;
  StopRules stop;
  Bounds bounds;
  std::vector<std::string> names;  ///< Of the parameters, for messages; x[0], x[1], ... if empty.
  bool record_path = false;
  std::function<void(const Progress&)> on_step;  ///< Called at the start and after each step.
  std::function<bool()> interrupted;             ///< Asked before each step; true ends the run.
  std::size_t threads = 0;                       ///< 0 uses every core.
  std::uint64_t seed = 0;
  const Ranks* ranks = &one_process;  ///< That share the problem's rows, and must stop at the same step.
  bool command_line = false;          ///< Advice names options as the command spells them.
};

/// Throws an Error that names an option that is out of range, and its value.
void validate(const Options& options);

/// The method that the options ask for: a rate, a schedule or a momentum alone selects the rule that uses it.
std::string chosen_method(const Options& options);

/// The name of parameter `index` for a message.
std::string parameter_name(const std::vector<std::string>& names, std::size_t index);

}  // namespace thalweg
