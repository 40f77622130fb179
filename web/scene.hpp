#pragma once
#include <cstddef>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/descent/options.hpp>
#include <thalweg/plot/landscape.hpp>

// What the page asks about, to and from JSON. page/types.js has the same shapes.
namespace thalweg::web {

using Json = nlohmann::json;

inline constexpr std::size_t most_runs = 6;
inline constexpr std::size_t most_steps = 5000;

/// One run of the race.
struct Settings {
  std::string method = "gd";
  std::optional<double> rate;
  std::optional<double> momentum;
  std::string schedule = "constant";
  double weight_decay = 0;

  bool operator==(const Settings&) const = default;
};

/// A loss, a start, and the plane that the map shows.
struct Spot {
  std::string formula;  ///< Empty for the explorer's own loss.
  std::map<std::string, double> start;
  /// The parameters across and up, or one entry for the directions of curvature. Empty leaves it open.
  std::vector<std::string> slice;

  bool operator==(const Spot&) const = default;
};

/// How long a run is, and the rules that its steps are held against.
struct Rules {
  std::size_t steps = 30;
  std::optional<double> within;
  double gradient_tolerance = 0.1;
  double loss_tolerance = 0.01;
};

struct Scene {
  Spot spot;
  Rules rules;
  std::vector<Settings> runs;
  std::optional<plot::View> view;
  std::size_t chosen = 0;
};

/// Throws an Error for a value past its limit.
void validate(const Rules& rules);

// A key that is missing or null keeps its default.
Settings settings_from(const Json& json);
Scene scene_from(const Json& json);

Json json_of(const Settings& settings);
Json json_of(const Scene& scene);
Json json_of(plot::View view);

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

}  // namespace thalweg::web
