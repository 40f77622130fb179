#pragma once
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/descent/objective.hpp>

namespace thalweg::web {

/// A loss that is no formula, such as that of a fit to a table.
struct Loss {
  std::string title;  ///< Shown in place of a formula.
  std::vector<std::string> names;
  Objective objective;
};

/// What the page opens on: a formula, another loss, or a preset. With none of them, the bowl.
struct ExploreOptions {
  std::string formula;
  std::optional<Loss> loss;
  std::string preset;

  /// Of any of the parameters. The others start from 0 in a `Loss`, and near 2 in a formula.
  std::vector<std::pair<std::string, double>> start;
  /// Each method runs at each rate, if it takes one. By default `gd` runs at four rates around its limit.
  std::vector<std::string> methods;
  Vector rates;
  std::optional<double> momentum;
  std::optional<std::size_t> steps;
  std::optional<double> within;  ///< A run has arrived once it stays this near the bottom.
};

/// The explorer's page and the answers to its requests. It knows nothing of HTTP, and serves one thread at
/// a time.
///
///     write_file("bowl.html", Explorer({.formula = "x^2 + 5*y^2"}).exported_page());
class Explorer {
 public:
  struct Answer {
    bool refused = false;  ///< Then the JSON has `error`, and `position` and `length` for a formula.
    std::string json;
  };

  /// Throws an Error for bad options.
  explicit Explorer(const ExploreOptions& options);
  ~Explorer();

  /// A page that sends its requests to the address that it came from.
  std::string page();
  /// A page that needs no server and no network: it holds the ground, and a run for each stop of the slider.
  std::string exported_page();

  /// The topic is `survey`, `ground`, `dial` or `trail`; page/types.js describes the answers.
  Answer answer(std::string_view topic, std::string_view request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// As `ExploreOptions::preset` takes them, such as `stretched-bowl`.
std::vector<std::string> preset_names();

}  // namespace thalweg::web
