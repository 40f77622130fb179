#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <thalweg/descent/methods.hpp>
#include <thalweg/plot/rate_dial.hpp>
#include <thalweg/plot/survey.hpp>

#include "explorer.hpp"
#include "scene.hpp"

namespace thalweg::web {

/// How much of a map to draw, and how long that may take.
struct Detail {
  std::size_t grid = 161;
  std::size_t contours = 20;
  double seconds = 0.4;
};

/// A loss surveyed from one start. It puts the library's findings into the shapes of page/types.js.
class Site {
 public:
  /// `own_loss` serves where the spot has no formula. Throws an Error for a bad or oversized loss.
  Site(Spot spot, const std::optional<Loss>& own_loss);

  const Spot& spot() const { return spot_; }
  const std::vector<std::string>& names() const { return loss_.names; }
  /// The spot whose start lies at this place on the map, and is otherwise the same.
  Spot dragged_to(plot::Point place) const;
  plot::View opening_view() const;
  plot::RateDial rates_for(const Settings& settings) const;
  /// Four rates: one that crawls, one that glides, one near the best and one past the limit.
  std::vector<Settings> telling_runs() const;

  Json survey() const;
  Json ground(plot::View view, const Detail& detail) const;
  Json dial(const Settings& settings) const;
  Json trail(const Settings& settings, const Rules& rules) const;

 private:
  void choose_plane();
  Json place_of(ConstSpan point) const;
  Json place_of(ConstSpan point, double loss) const;
  double arrival_distance() const;
  std::string note() const;

  Spot spot_;
  Loss loss_;
  plot::Survey survey_;
  plot::Plane plane_;
  std::vector<std::string> slice_;
  std::vector<std::size_t> columns_;  ///< The parameters that a trail lists.
};

/// Throws an Error for an unknown name.
const Method& method_named(const std::string& name);

}  // namespace thalweg::web
