#pragma once
#include <optional>
#include <string>
#include <vector>

#include <thalweg/descent/options.hpp>
#include <thalweg/plot/survey.hpp>

namespace thalweg::plot {

/// The rates that suit one method on one loss, and what each does to the error in each direction.
struct RateDial {
  struct Direction {
    std::string name;  ///< Only the gentlest and the stiffest have one.
    Vector sizes;      ///< Of the factor, at each of `rates`.
  };

  Vector stops;  ///< Round rates, evenly spaced, from one spacing up to half as much again as the limit.
  std::optional<double> best;
  std::optional<double> limit;
  double unit = 1;  ///< The limit, or where there is none, a rate that is about as large.
  Vector rates;
  std::vector<Direction> directions;  ///< A few, gentlest first; none where the factors are not constant.
  Vector worst;                       ///< The largest size at each of `rates`.

  double stop_near(double rate) const;
};

/// For the method, momentum and names of the options. The method must take a rate.
RateDial rate_dial(const Objective& objective, const Survey& survey, const Options& options);

}  // namespace thalweg::plot
