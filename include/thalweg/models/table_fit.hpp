#pragma once
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/models/design.hpp>
#include <thalweg/models/glm.hpp>
#include <thalweg/models/saved_model.hpp>

// Linear, logistic and Poisson models of a table.
//
//     const TableProblem problem = read_problem("wine.csv", {.design = {.target = "quality"}});
//     const TableFit fit = fit_table(problem);
namespace thalweg {

struct TableFitOptions {
  DesignOptions design;
  std::optional<Family> family;  ///< By default logistic for a two-valued or text target, else linear.
  /// The table settles the family, the classes, the names and the validation rows.
  GlmOptions glm;
  std::vector<std::string> start_names;  ///< Parameters that start at `start_values`, and not at zero.
  Vector start_values;
};

/// A table that is ready to be fitted.
struct TableProblem {
  TableDesign design;
  GlmOptions options;
  std::vector<std::string> names;  ///< Of the coefficients.
  std::string description;         ///< A sentence on which model it is, and why.

  Observations observations() const;
};

TableProblem read_problem(const std::string& path, const TableFitOptions& options);

struct TableFit : GlmFit {
  Inference inference;
  std::optional<ClosedForm> closed_form;
};

/// With `check`, a linear model is also solved in closed form.
TableFit fit_table(const TableProblem& problem, bool check = false);

/// The loss as a function of the coefficients, in the user's units. It keeps the problem alive.
Objective objective_of(const std::shared_ptr<const TableProblem>& problem);

/// For `predict_table` and for saving. Throws an Error unless the coefficients are finite and fit the coding.
std::unique_ptr<Model> linear_model(Coding coding, GlmForm form, Vector coefficients);

/// Throws an Error that lists the names, if this is none of them.
Family family_named(std::string_view name);

DesignView view_of(const DesignRows& rows);

}  // namespace thalweg
