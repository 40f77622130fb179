#include "network/recipe/check.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

#include "network/check_input.hpp"

namespace thalweg {
namespace {

bool is_well_formed(const SparseView& rows) {
  const auto in_range = [&](std::int32_t index) {
    return index >= 0 && static_cast<std::size_t>(index) < rows.columns;
  };
  return rows.starts.size() == rows.rows + 1 && rows.starts.front() >= 0 &&
         std::ranges::is_sorted(rows.starts) && rows.starts.back() <= std::ssize(rows.indices) &&
         rows.indices.size() == rows.values.size() && std::ranges::all_of(rows.indices, in_range);
}

bool takes(const Recipe& recipe, double target) {
  if (recipe.link == Link::identity) return std::isfinite(target);
  if (recipe.link == Link::exp) return target >= 0 && target < infinity;
  const double classes = recipe.link == Link::softmax ? static_cast<double>(recipe.shape.outputs()) : 2;
  return target >= 0 && target < classes && target == std::floor(target);
}

void check_rows(const RecipeRows& data, const Recipe& recipe) {
  const auto [rows, columns] =
      std::visit([](const auto& view) { return std::pair(view.rows, view.columns); }, data.inputs);
  const std::size_t targets = recipe.link == Link::softmax ? 1 : recipe.shape.outputs();
  if (columns != recipe.shape.inputs() || data.targets.columns != targets) {
    throw Error(fmt::format("The network takes {} and {}, not {} and {}.",
                            counted(recipe.shape.inputs(), "input"), counted(targets, "target"), columns,
                            data.targets.columns));
  }
  if (rows == 0 || data.targets.rows != rows || (!data.weights.empty() && data.weights.size() != rows))
    throw Error("The inputs, the targets and any weights need the same number of rows, and at least one.");
  if (const auto* sparse = std::get_if<SparseView>(&data.inputs);
      sparse != nullptr && !is_well_formed(*sparse))
    throw Error("The sparse inputs have an index that is out of range.");
  check_weights(data.weights, "row");
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t k = 0; k < targets; ++k) {
      if (takes(recipe, data.targets(i, k))) continue;
      throw Error(fmt::format("The target of row {} is {}, which is outside the range of the loss.", i + 1,
                              data.targets(i, k)));
    }
  }
}

}  // namespace

void check_recipe(std::size_t parameters, const RecipeRows& rows, const Recipe& recipe,
                  const RecipeMemory& memory) {
  recipe.shape.validate();
  const auto fits = [&](const Vector& moments) { return moments.empty() || moments.size() == parameters; };
  if (parameters != recipe.shape.parameter_count() || !fits(memory.mean) || !fits(memory.mean_square)) {
    throw Error(fmt::format("The layers need {}, which the parameters or the memory do not have.",
                            counted(recipe.shape.parameter_count(), "value")));
  }
  if (recipe.batch == 0) throw Error("The batch must have at least one row, not 0.");
  if (recipe.solver == Recipe::Solver::lbfgs && recipe.validation)
    throw Error("lbfgs takes no validation rows.");
  check_rows(rows, recipe);
  if (recipe.validation) check_rows(*recipe.validation, recipe);
}

}  // namespace thalweg
