#include "diagnosis/analysis_words.hpp"

#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/wording.hpp>

namespace thalweg {
namespace {

std::string shape_words(const Curvature& curvature) {
  if (std::isnan(curvature.max))
    return "The curvature cannot be measured here: it is not finite, or bounds hold every parameter. ";
  const std::string gentle = mainly(curvature.gentlest), stiff = mainly(curvature.stiffest);
  if (curvature.min == 0 && curvature.max == 0)
    return "The loss has no curvature here, so nothing limits the rate. ";
  if (curvature.min < 0) {
    return fmt::format("The loss curves down along {} (curvature {}), so {}. ", gentle,
                       rounded(curvature.min),
                       curvature.max > 0 ? "this is a saddle or the side of one, and no rate is best"
                                         : "any rate runs away from here, and there is no limit");
  }
  if (curvature.min == 0) {
    return fmt::format(
        "The loss is flat along {}, so the condition number is infinite; the stiffest direction is {} "
        "(curvature {}). ",
        gentle, stiff, rounded(curvature.max));
  }
  if (curvature.min == curvature.max) return fmt::format("The curvature is {}. ", rounded(curvature.max));
  return fmt::format("The curvature runs from {}{} along {} to {} along {}. ",
                     curvature.min_is_bound ? "at most " : "", rounded(curvature.min), gentle,
                     rounded(curvature.max), stiff) +
         condition_words(curvature);
}

std::string regime_words(const Analysis& analysis) {
  if (!analysis.regime || !analysis.curvature.rate_limit) return "";
  const std::string rate = rounded(*analysis.rate, 6), stiff = mainly(analysis.curvature.stiffest);
  const std::string factor = rounded(analysis.factors.back());
  switch (*analysis.regime) {
    case Regime::gliding:
      return fmt::format("At rate {} it glides: each step multiplies the error along {} by {}. ", rate, stiff,
                         factor);
    case Regime::one_step:
      return fmt::format("At rate {} one step reaches the bottom along {}. ", rate, stiff);
    case Regime::zigzagging:
      return fmt::format("At rate {} it zig-zags: each step multiplies the error along {} by {}. ", rate,
                         stiff, factor);
    case Regime::bouncing:
      return fmt::format("Rate {} is at the limit: it bounces along {} for ever. ", rate, stiff);
    case Regime::diverging:
      break;
  }
  return "It diverges: " + past_the_limit(analysis);
}

}  // namespace

std::string mainly(const std::vector<Share>& shares) {
  std::vector<std::string> names;
  double covered = 0;
  for (const Share& part : shares) {
    if (covered >= 0.8 || names.size() == 3) break;
    names.push_back(part.name);
    covered += part.share;
  }
  return covered >= 0.8 ? listed(names) : listed(names) + " among others";
}

std::string past_the_limit(const Analysis& analysis) {
  const double growth = std::abs(analysis.factors.back()), limit = *analysis.curvature.rate_limit;
  const int digits = rounded(limit) == rounded(*analysis.rate) ? 10 : 3;
  return fmt::format("rate {} is past the limit {} set by {}. Each swing is {} the last. ",
                     rounded(*analysis.rate, 10), rounded(limit, digits), mainly(analysis.curvature.stiffest),
                     growth < 2 ? rounded(100 * (growth - 1)) + "% larger than" : rounded(growth) + " times");
}

std::string best_rate_words(const Curvature& curvature) {
  if (!curvature.best_rate) return "";
  return fmt::format("The best fixed rate is {}{}. ", curvature.min_is_bound ? "at least " : "",
                     rounded(*curvature.best_rate));
}

std::string condition_words(const Curvature& curvature) {
  if (!(curvature.condition_number > 1)) return "";
  return fmt::format("Condition number {}{}. ", curvature.min_is_bound ? "at least " : "",
                     rounded(*curvature.condition_number));
}

std::string describe(const Analysis& analysis, std::string_view method, double within) {
  const Curvature& curvature = analysis.curvature;
  std::string text = shape_words(curvature);
  if (method == "adam") text += "That is the curvature as adam preconditions it here. ";
  if (curvature.rate_limit)
    text += fmt::format("The rate limit of {} is {}. ", method, rounded(*curvature.rate_limit));
  text += best_rate_words(curvature) + regime_words(analysis);
  if (curvature.min < 0 && !analysis.factors.empty()) {
    text += fmt::format("Along {} it runs away, by a factor of {} a step. ", mainly(curvature.gentlest),
                        rounded(analysis.factors.front(), 6));
  }
  if (analysis.steps_needed) {
    text += fmt::format("It needs {}{} to bring every parameter within {} of the minimum. ",
                        analysis.exact ? "" : "roughly ", counted(*analysis.steps_needed, "step"),
                        rounded(within));
  }
  if (analysis.miss_angle_degrees > 0.05) {
    text += fmt::format("The first step misses the minimum by {}°. ", rounded(*analysis.miss_angle_degrees));
  }
  if (curvature.min_is_bound) {
    text += fmt::format("{} found the largest curvature, but only bound the smallest. ",
                        counted(analysis.products, "Hessian-vector product"));
  }
  if (!analysis.exact) text += "These figures are local: they change as the point moves. ";
  if (analysis.at_minimum && analysis.at_minimum->rate_limit) {
    text += fmt::format("At the minimum the limit is {}. ", rounded(*analysis.at_minimum->rate_limit));
  }
  return finished(text);
}

std::string finished(std::string sentences) {
  sentences.erase(sentences.find_last_not_of(' ') + 1);
  return sentences;
}

}  // namespace thalweg
