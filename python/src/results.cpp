#include "results.hpp"

#include <algorithm>

#include "arrays.hpp"

namespace thalweg::python {
namespace {

nb::object array_or_none(const Vector& values) { return values.empty() ? nb::none() : to_array(values); }

nb::object path_of(const Run& run) {
  if (run.path.empty()) return nb::none();
  const NewArray<double> path(run.path.size(), run.path.front().size());
  auto next = path.values.begin();
  for (const Vector& point : run.path) next = std::ranges::copy(point, next).out;
  return path.object;
}

nb::dict shares_of(const std::vector<Share>& shares) {
  nb::dict by_name;
  for (const Share& part : shares) by_name[to_str(part.name)] = part.share;
  return by_name;
}

nb::dict figures_of(const Curvature& curvature) {
  nb::dict fields;
  fields["curvature_min"] = curvature.min;
  fields["curvature_max"] = curvature.max;
  fields["min_is_bound"] = curvature.min_is_bound;
  fields["condition_number"] = or_none(curvature.condition_number);
  fields["rate_limit"] = or_none(curvature.rate_limit);
  fields["best_rate"] = or_none(curvature.best_rate);
  fields["stiffest"] = shares_of(curvature.stiffest);
  fields["gentlest"] = shares_of(curvature.gentlest);
  return fields;
}

}  // namespace

nb::dict to_dict(const Run& run) {
  nb::dict fields;
  fields[key<"x">()] = to_array(run.parameters);
  fields[key<"fun">()] = run.loss;
  fields[key<"outcome">()] = to_str(name_of(run.outcome));
  fields[key<"message">()] = to_str(run.message);
  fields[key<"stopped_by">()] = to_str(name_of(run.stopped_by));
  fields[key<"method">()] = to_str(run.method);
  fields[key<"nit">()] = run.steps;
  fields[key<"nfev">()] = run.evaluations;
  fields[key<"start_loss">()] = run.start_loss;
  fields[key<"seconds">()] = run.seconds;
  fields[key<"path">()] = path_of(run);
  fields[key<"losses">()] = array_or_none(run.losses);
  fields[key<"validation_losses">()] = array_or_none(run.validation_losses);
  return fields;
}

nb::dict to_dict(const Result& result) {
  nb::dict fields = to_dict(static_cast<const Run&>(result));
  if (result.diagnosis) fields["diagnosis"] = to_dict(*result.diagnosis);
  return fields;
}

nb::dict to_dict(const Analysis& analysis) {
  nb::dict fields = figures_of(analysis.curvature);
  fields["loss"] = analysis.loss;
  fields["gradient"] = to_array(analysis.gradient);
  fields["exact"] = analysis.exact;
  if (analysis.minimum) fields["minimum"] = to_array(*analysis.minimum);
  if (analysis.at_minimum) fields["at_minimum"] = figures_of(*analysis.at_minimum);
  fields["miss_angle_degrees"] = or_none(analysis.miss_angle_degrees);
  fields["rate"] = or_none(analysis.rate);
  fields["factors"] = array_or_none(analysis.factors);
  if (analysis.regime) fields["regime"] = to_str(name_of(*analysis.regime));
  fields["steps_needed"] = or_none(analysis.steps_needed);
  fields["products"] = analysis.products;
  fields["message"] = to_str(analysis.message);
  return fields;
}

nb::dict to_dict(const Inference& inference) {
  nb::dict fields;
  fields["standard_errors"] = array_or_none(inference.standard_errors);
  fields["statistics"] = array_or_none(inference.statistics);
  fields["p_values"] = array_or_none(inference.p_values);
  fields["lower"] = array_or_none(inference.lower);
  fields["upper"] = array_or_none(inference.upper);
  fields["degrees_of_freedom"] = or_none(inference.degrees_of_freedom);
  fields["note"] = to_str(inference.note);
  return fields;
}

}  // namespace thalweg::python
