#include <thalweg/models/wald.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

namespace thalweg {
namespace {

// log(Γ(a + ½) / Γ(a))
double log_gamma_ratio(double a) {
  if (a < 150) return std::log(std::tgamma(a + 0.5) / std::tgamma(a));
  return std::log(a) / 2 - (1 - 1 / (24 * a * a)) / (8 * a);
}

// The continued fraction of the incomplete beta function, by Lentz's method. It converges fast for
// x < (a + 1) / (a + b + 2).
double beta_fraction(double a, double b, double x) {
  double value = 1, upper = 1, lower = 0;
  for (int term = 1; term < 10'000; ++term) {
    const double m = std::floor(term / 2.0), base = a + term - 1;
    const double numerator = (term % 2 == 0 ? m * (b - m) : -(a + m) * (a + b + m)) * x / (base * (base + 1));
    lower = 1 / (1 + numerator * lower);
    upper = 1 + numerator / upper;
    value *= upper * lower;
    if (term % 2 == 1 && std::abs(upper * lower - 1) <= epsilon) break;
  }
  return 1 / value;
}

// The secant method on log p against log t, from below. A step at most doubles t.
double critical_value(double chance, std::optional<double> degrees_of_freedom) {
  const auto excess = [&](double log_t) {
    return std::log(two_sided_p_value(std::exp(log_t), degrees_of_freedom) / chance);
  };
  double before = std::log(1 - chance), excess_before = excess(before), now = before + 0.1;
  for (int step = 0; step < 200 && std::abs(now - before) > 1e-13; ++step) {
    const double excess_now = excess(now);
    if (excess_now == excess_before) break;
    const double move = excess_now * (now - before) / (excess_before - excess_now);
    before = std::exchange(now, now + std::min(move, 0.7));
    excess_before = excess_now;
  }
  return std::exp(now);
}

}  // namespace

// The tail of t with ν degrees of freedom is I_x(ν/2, ½), where x = ν / (ν + t²).
double two_sided_p_value(double statistic, std::optional<double> degrees_of_freedom) {
  if (!degrees_of_freedom || !std::isfinite(statistic * statistic)) {
    return std::erfc(std::abs(statistic) / std::numbers::sqrt2);
  }
  const double a = *degrees_of_freedom / 2, ratio = statistic * statistic / *degrees_of_freedom;
  const double x = 1 / (1 + ratio), rest = ratio * x;
  const double front =
      std::exp(log_gamma_ratio(a) - a * std::log1p(ratio)) * std::sqrt(rest / std::numbers::pi);
  if (x < (a + 1) / (a + 2.5)) return front * beta_fraction(a, 0.5, x) / a;
  return 1 - 2 * front * beta_fraction(0.5, a, rest);
}

Inference wald_inference(ConstSpan estimates, Vector standard_errors,
                         std::optional<double> degrees_of_freedom, double confidence) {
  if (!(confidence > 0 && confidence < 1)) {
    throw Error(fmt::format("The confidence must be between 0 and 1, but it is {}.", rounded(confidence, 9)));
  }
  const double reach = critical_value(1 - confidence, degrees_of_freedom);
  Inference inference{.standard_errors = std::move(standard_errors),
                      .degrees_of_freedom = degrees_of_freedom};
  for (std::size_t j = 0; j < estimates.size(); ++j) {
    const double error = inference.standard_errors[j];
    inference.statistics.push_back(estimates[j] / error);
    inference.p_values.push_back(two_sided_p_value(estimates[j] / error, degrees_of_freedom));
    inference.lower.push_back(estimates[j] - reach * error);
    inference.upper.push_back(estimates[j] + reach * error);
  }
  return inference;
}

}  // namespace thalweg
