// What `thalweg.sklearn` calls.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/models/estimator.hpp>
#include <thalweg/models/table_fit.hpp>
#include <thalweg/network/recipe.hpp>

#include "arrays.hpp"
#include "options.hpp"
#include "results.hpp"

namespace thalweg::python {
namespace {

template <class T>
void read(nb::handle record, const char* field, T& to) {
  to = nb::cast<T>(record.attr(field));
}

// Without conversion, so the span is of memory that the caller holds.
ConstSpan numbers(nb::handle array) {
  return array.is_none() ? ConstSpan() : span_of(nb::cast<Array<double>>(array, false));
}

Vector copied(nb::handle array) {
  const ConstSpan values = numbers(array);
  return {values.begin(), values.end()};
}

// `names` are in the order of the enumeration.
template <class Enum>
Enum choice(nb::handle name, std::initializer_list<std::string_view> names) {
  const auto word = nb::cast<std::string>(name);
  const auto* found = std::ranges::find(names, word);
  if (found == names.end()) throw Error("There is no choice '" + word + "'.");
  return static_cast<Enum>(found - names.begin());
}

Observations observations_of(nb::handle rows) {
  return {matrix_of(rows[0]), numbers(rows[1]), numbers(rows[2])};
}

GlmOptions glm_options_of(nb::handle model, const nb::dict& descent) {
  GlmOptions options{.descent = options_from(descent),
                     .form = {family_named(nb::cast<std::string>(model.attr("family")))}};
  read(model, "intercept", options.form.intercept);
  read(model, "l1", options.l1);
  read(model, "l2", options.l2);
  read(model, "accuracy", options.accuracy);
  read(model, "column_names", options.column_names);
  read(model, "class_names", options.class_names);
  options.form.classes = options.class_names.size();
  return options;
}

nb::dict fields_of(const GlmFit& fit) {
  nb::dict fields = to_dict(fit);
  fields["row_loss"] = fit.metrics.loss;
  return fields;
}

nb::dict fit_linear_model(nb::handle rows, nb::handle model, nb::handle start, const nb::dict& descent) {
  const Observations data = observations_of(rows);
  GlmOptions options = glm_options_of(model, descent);
  options.start = copied(start);
  const bool positive = nb::cast<bool>(model.attr("positive"));
  return fields_of(unlocked([&] { return fit_estimator(data, options, positive); }));
}

nb::list fit_targets_together(nb::handle rows, nb::handle model, const nb::dict& descent) {
  const DesignView design = matrix_of(rows[0]);
  const auto targets = std::get<MatrixView<const double>>(matrix_of(rows[1]));
  const ConstSpan weights = numbers(rows[2]);
  const GlmOptions options = glm_options_of(model, descent);
  nb::list runs;
  for (const GlmFit& fit : unlocked([&] { return fit_together(design, targets, weights, options); }))
    runs.append(fields_of(fit));
  return runs;
}

template <class T>
bool predict_linear_model(const std::string& family, nb::handle coefficients, nb::handle inputs,
                          const nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>& out,
                          std::optional<std::size_t> threads) {
  const auto runs = std::get<MatrixView<const double>>(matrix_of(coefficients));
  const DesignView design = matrix_of(inputs);
  return unlocked([&] {
    const ThreadLimit limit(threads.value_or(0));
    return predict_estimator(family_named(family), runs, design,
                             MatrixView<T>{out.data(), out.shape(0), out.shape(1)});
  });
}

double row_loss(nb::handle rows, nb::handle model, const Array<double>& coefficients) {
  const Observations data = observations_of(rows);
  const GlmForm form = glm_options_of(model, {}).form;
  return unlocked([&] { return score_glm(form, span_of(coefficients), data).loss; });
}

nb::dict infer_linear_model(nb::handle rows, nb::handle model, const nb::dict& descent) {
  const Observations data = observations_of(rows);
  const GlmOptions options = glm_options_of(model, descent);
  const GlmFit fit = unlocked([&] { return fit_glm(data, options); });
  nb::dict fields = to_dict(unlocked([&] { return infer(data, options, fit); }));
  fields["coefficients"] = to_array(fit.parameters);
  std::string note = nb::cast<std::string>(fields["note"]);
  if (!fit.redundant.empty())
    note += " Collinear columns are held at zero here; in coef_ they share their effect.";
  if (options.form.outputs() > 1)
    note += " Each class is compared with the first here; in coef_ they sum to zero.";
  fields["note"] = to_str(note);
  return fields;
}

nb::dict wald(const Array<double>& estimates, const Array<double>& errors, std::optional<double> freedom,
              double confidence) {
  if (estimates.size() != errors.size()) throw Error("Each estimate needs one standard error.");
  return to_dict(wald_inference(span_of(estimates), vector_of(errors), freedom, confidence));
}

RecipeRows recipe_rows_of(nb::handle rows) {
  return {matrix_of(rows[0]), std::get<MatrixView<const double>>(matrix_of(rows[1])), numbers(rows[2])};
}

Recipe recipe_of(nb::handle given, const nb::dict& descent) {
  Recipe recipe{
      .descent = options_from(descent),
      .shape = {.activation = activation_named(nb::cast<std::string>(given.attr("activation")))},
      .link = choice<Link>(given.attr("link"), {"identity", "exp", "logistic", "softmax"}),
      .solver = choice<Recipe::Solver>(given.attr("solver"), {"adam", "momentum", "nesterov", "lbfgs"}),
      .course = choice<Recipe::Course>(given.attr("course"), {"constant", "invscaling", "adaptive"})};
  read(given, "widths", recipe.shape.widths);
  read(given, "alpha", recipe.alpha);
  read(given, "rate", recipe.rate);
  read(given, "power", recipe.power);
  read(given, "momentum", recipe.momentum);
  read(given, "square_memory", recipe.square_memory);
  read(given, "floor", recipe.floor);
  read(given, "batch", recipe.batch);
  read(given, "shuffle", recipe.shuffle);
  read(given, "epochs", recipe.epochs);
  read(given, "evaluations", recipe.evaluations);
  read(given, "tolerance", recipe.tolerance);
  read(given, "patience", recipe.patience);
  if (const nb::object rows = given.attr("validation"); !rows.is_none())
    recipe.validation = recipe_rows_of(rows);
  if (const nb::handle callback = given.attr("on_epoch"); !callback.is_none()) {
    recipe.on_epoch = [callback](double loss, std::optional<double> score) {
      const nb::gil_scoped_acquire lock;
      callback(loss, or_none(score));
    };
  }
  return recipe;
}

RecipeMemory memory_of(nb::handle given) {
  RecipeMemory memory{.mean = copied(given.attr("mean")), .mean_square = copied(given.attr("mean_square"))};
  read(given, "steps", memory.steps);
  read(given, "rows_seen", memory.rows_seen);
  read(given, "rate", memory.rate);
  read(given, "best", memory.best);
  read(given, "idle_epochs", memory.idle_epochs);
  return memory;
}

void write(const RecipeMemory& memory, nb::handle to) {
  to.attr("steps") = memory.steps;
  to.attr("rows_seen") = memory.rows_seen;
  to.attr("rate") = or_none(memory.rate);
  to.attr("mean") = to_array(memory.mean);
  to.attr("mean_square") = to_array(memory.mean_square);
  to.attr("best") = memory.best;
  to.attr("idle_epochs") = memory.idle_epochs;
}

template <class T>
nb::dict train_perceptron(const nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>& parameters,
                          nb::handle rows, nb::handle given, nb::handle kept, const nb::dict& descent) {
  const RecipeRows data = recipe_rows_of(rows);
  const Recipe recipe = recipe_of(given, descent);
  RecipeMemory memory = memory_of(kept);
  const RecipeRun run = unlocked(
      [&] { return train_by_recipe(std::span(parameters.data(), parameters.size()), data, recipe, memory); });
  write(memory, kept);
  nb::dict fields = to_dict(run);
  fields["validation_scores"] = to_array(run.validation_scores);
  return fields;
}

}  // namespace

void bind_estimators(nb::module_& module) {
  using nb::arg;
  module.def("fit_linear_model", fit_linear_model, arg(), arg(), arg().none(), arg());
  module.def("fit_together", fit_targets_together);
  module.def("predict_linear_model", predict_linear_model<double>, arg(), arg(), arg(), arg().noconvert(),
             arg().none());
  module.def("predict_linear_model", predict_linear_model<float>, arg(), arg(), arg(), arg().noconvert(),
             arg().none());
  module.def("row_loss", row_loss);
  module.def("infer_linear_model", infer_linear_model);
  module.def("wald", wald, arg(), arg(), arg().none(), arg());
  module.def("train_perceptron", train_perceptron<double>, arg().noconvert(), arg(), arg(), arg(), arg());
  module.def("train_perceptron", train_perceptron<float>, arg().noconvert(), arg(), arg(), arg(), arg());
}

}  // namespace thalweg::python
