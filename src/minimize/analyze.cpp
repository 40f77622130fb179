#include <thalweg/minimize/analyze.hpp>

#include <fmt/core.h>

#include <numbers>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/descent/rate_rule.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "diagnosis/analysis_words.hpp"
#include "diagnosis/figures.hpp"
#include "diagnosis/finding_words.hpp"

namespace thalweg {
namespace {

void validate(const AnalyzeOptions& options, std::size_t size) {
  const Method& method = method_of(options.descent);
  if (!method.takes_rate && method.name != "auto") {
    throw Error(fmt::format("The method {} has no rate to analyse. Choose gd, momentum, nesterov or adam.",
                            method.name));
  }
  if (!(options.within > 0))
    throw Error(
        fmt::format("The distance `within` must be positive, but it is {}.", rounded(options.within)));
  if (options.descent.schedule != Schedule::constant)
    throw Error("An analysis is of one rate, and takes no schedule.");
  if (options.products == 0) throw Error("An analysis needs at least one product.");
  std::size_t grouped = 0;
  for (const Group& group : options.groups) grouped += group.size;
  if (!options.groups.empty() && grouped != size) {
    throw Error(
        fmt::format("The groups hold {}, but the point has {}.", counted(grouped, "parameter"), size));
  }
  options.descent.bounds.validate(size, options.descent.names);
}

// Before its first step, Adam divides each slope by its own size.
Vector first_stretch(const Sample& at, const Options& options) {
  Vector stretch(options.method == "adam" ? at.size() : 0);
  for (std::size_t i = 0; i < stretch.size(); ++i)
    stretch[i] = 1 / std::sqrt(std::abs(at.gradient[i]) + adam_floor);
  return stretch;
}

std::optional<double> degrees_between(ConstSpan a, ConstSpan b) {
  const double length_a = norm(a), length_b = norm(b);
  if (length_a == 0 || length_b == 0) return {};
  // Kahan's form, which keeps its digits for small angles.
  Vector difference(a.size()), sum(a.size());
  for (std::size_t i = 0; i < a.size(); ++i) {
    difference[i] = a[i] / length_a - b[i] / length_b;
    sum[i] = a[i] / length_a + b[i] / length_b;
  }
  return 2 * std::atan2(norm(difference), norm(sum)) * 180 / std::numbers::pi;
}

// Returns a sentence if there is no minimum to be found.
std::string add_minimum(Analysis& analysis, Sampler& sampler, const Spectrum& here,
                        const AnalyzeOptions& options) {
  const Options& descent = options.descent;
  const Sample& start = sampler.start();
  const Result found =
      minimize(sampler.objective(), start.x,
               {.bounds = descent.bounds, .names = descent.names, .interrupted = descent.interrupted});
  if (found.outcome != Outcome::converged) return " No minimum was found. " + found.message;
  Sample bottom = start;
  bottom.x = found.parameters;
  Vector offset = start.x;
  add_scaled(offset, -1, bottom.x);
  const bool flat_floor =
      analysis.exact && analysis.curvature.min == 0 && here.complete && here.stretch.empty();
  if (flat_floor && descent.bounds.empty()) {
    // Descent ends at the nearest point of the floor.
    offset = curved_part(here, offset);
    step_from(bottom.x, start.x, -1, offset);
  }
  analysis.minimum = bottom.x;
  analysis.miss_angle_degrees = degrees_between(start.gradient, offset);
  const RateModel model(descent);
  Spectrum there;
  // Adam's divisors at the start say nothing of those at the minimum.
  if (!analysis.exact && here.stretch.empty()) {
    sampler.evaluate(bottom);
    there = spectrum_at(sampler, bottom, options.products);
    analysis.at_minimum = curvature_of(there, model, descent, options.groups);
  }
  const bool leaves_at_once =
      !analysis.exact && analysis.regime == Regime::diverging && analysis.curvature.rate_limit;
  if (descent.rate && !leaves_at_once) {
    analysis.steps_needed = steps_until(analysis.exact ? here : there, model, *descent.rate, offset,
                                        Vector(offset.size(), options.within));
  }
  return "";
}

}  // namespace

Analysis analyze(const Objective& objective, ConstSpan point, const AnalyzeOptions& options) {
  validate(options, point.size());
  const Options& descent = options.descent;
  const ThreadLimit threads(descent.threads);
  Sampler sampler(objective, descent.bounds, point, descent.seed);
  const Sample& start = sampler.start();
  if (!start.finite()) throw Error(invalid_start_words(start, descent.names));
  const Spectrum spectrum = spectrum_at(sampler, start, options.products, first_stretch(start, descent));
  Analysis analysis = analysis_of(start, spectrum, descent, options.groups);
  analysis.exact = objective.quadratic;
  if (!sampler.has_loss()) analysis.loss = not_a_number;
  const std::string no_minimum =
      options.seek_minimum ? add_minimum(analysis, sampler, spectrum, options) : "";
  analysis.message = describe(analysis, RateModel(descent).method(), options.within) + no_minimum;
  return analysis;
}

}  // namespace thalweg
