#include <thalweg/models/table_fit.hpp>

#include <fmt/core.h>

#include <algorithm>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg {
namespace {

Observations observations_of(const DesignRows& rows) { return {view_of(rows), rows.target, rows.weights}; }

void check_counts(const DesignRows& rows, const std::string& target, const std::string& file) {
  const auto negative = std::ranges::find_if(rows.target, [](double count) { return count < 0; });
  if (negative == rows.target.end()) return;
  throw Error(fmt::format("A Poisson model is of counts, but the target {} is {} here.", cited(target),
                          rounded(*negative, 6)),
              {.file = file, .line = rows.lines[negative - rows.target.begin()]});
}

void check_target(const TableDesign& design, Family family, const DesignOptions& options) {
  const Coding& coding = design.coding;
  if (family != Family::logistic && coding.classes.size() > (family == Family::linear ? 2 : 0)) {
    throw Error(fmt::format(
        "A {} model cannot fit the {} of {}. Give --model logistic, or leave the target out of "
        "--categorical.",
        name_of(family), counted(coding.classes.size(), "class", "classes"), cited(coding.target)));
  }
  if (family != Family::poisson) return;
  check_counts(design.training, coding.target, design.file);
  if (design.validation) {
    check_counts(*design.validation, coding.target,
                 options.validation_table.empty() ? design.file : options.validation_table);
  }
}

std::string describe(const Coding& coding, Family family, bool chosen_by_user) {
  constexpr std::array<std::string_view, 3> titles = {"Linear", "Logistic", "Poisson"};
  const std::vector<std::string>& classes = coding.classes;
  std::string text =
      fmt::format("{} model of {}", titles[static_cast<std::size_t>(family)], cited(coding.target));
  if (classes.size() == 2) text += fmt::format(" being {} and not {}", cited(classes[1]), cited(classes[0]));
  if (classes.size() > 2) text += fmt::format(", with {} classes", classes.size());
  if (!chosen_by_user)
    text += classes.empty() ? " (chosen because the target is a quantity)"
                            : " (chosen because the target holds classes)";
  return text + ".";
}

Vector start_of(const TableFitOptions& options, const std::vector<std::string>& names) {
  if (options.start_names.empty()) return options.glm.start;
  const NameIndex index(names);
  Vector start(names.size());
  for (std::size_t i = 0; i < options.start_names.size(); ++i) {
    const std::string& name = options.start_names[i];
    const std::optional<std::size_t> place = index.find(name);
    if (!place) {
      throw Error(fmt::format("--start names {}, which is not a parameter.{} The parameters are {}.",
                              cited(name), suggestion(name, names), listed(names)));
    }
    start[*place] = options.start_values.at(i);
  }
  return start;
}

}  // namespace

Family family_named(std::string_view name) {
  for (const Family family : {Family::linear, Family::logistic, Family::poisson}) {
    if (name_of(family) == folded(name)) return family;
  }
  throw Error(fmt::format("There is no model {}. The models are linear, logistic, poisson and network.",
                          cited(name)));
}

DesignView view_of(const DesignRows& rows) {
  return rows.sparse ? DesignView(rows.sparse->view()) : DesignView(rows.dense);
}

Observations TableProblem::observations() const { return observations_of(design.training); }

TableProblem read_problem(const std::string& path, const TableFitOptions& options) {
  const Options& descent = options.glm.descent;
  validate(descent);
  const ThreadLimit threads(descent.threads);
  DesignOptions design_options = options.design;
  design_options.intercept = options.glm.form.intercept;
  if (options.family) {
    design_options.target_kind =
        options.family == Family::logistic ? TargetKind::classes : TargetKind::quantity;
  }
  TableProblem problem{.design = read_design(path, design_options, *descent.ranks), .options = options.glm};
  const Coding& coding = problem.design.coding;
  GlmOptions& glm = problem.options;
  glm.form.family = options.family.value_or(coding.classes.empty() ? Family::linear : Family::logistic);
  check_target(problem.design, glm.form.family, options.design);
  glm.form.classes = std::max<std::size_t>(coding.classes.size(), 2);
  glm.class_names = coding.classes;
  glm.column_names = coding.names();
  if (glm.form.intercept)
    std::ranges::replace(glm.column_names, std::string("intercept"), std::string("intercept (column)"));
  if (problem.design.validation) glm.validation = observations_of(*problem.design.validation);
  problem.names = coefficient_names(glm, coding.width());
  glm.start = start_of(options, problem.names);
  problem.description = describe(coding, glm.form.family, options.family.has_value());
  return problem;
}

TableFit fit_table(const TableProblem& problem, bool check) {
  const GlmOptions& options = problem.options;
  if (check && (options.form.family != Family::linear || options.l1 > 0)) {
    throw Error("--check compares with the closed form, which only a linear model without --l1 has.");
  }
  const Observations data = problem.observations();
  TableFit fit{fit_glm(data, options)};
  if (fit.stopped_by == StoppedBy::interrupt) return fit;
  fit.inference = infer(data, options, fit);
  if (check) fit.closed_form = closed_form(data, options, fit);
  return fit;
}

Objective objective_of(const std::shared_ptr<const TableProblem>& problem) {
  Objective objective = glm_objective(problem->observations(), problem->options);
  const auto keep_alive = [&](auto& function) {
    if (function) function = [problem, function](auto&&... arguments) { return function(arguments...); };
  };
  keep_alive(objective.loss_and_gradient);
  keep_alive(objective.loss);
  keep_alive(objective.gradient);
  keep_alive(objective.hessian_product);
  keep_alive(objective.hessian);
  return objective;
}

}  // namespace thalweg
