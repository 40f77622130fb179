#include <thalweg/diagnosis/rate_model.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include <thalweg/descent/rate_rule.hpp>

namespace thalweg {
namespace {

constexpr std::array<std::string_view, 4> rule_names{"gd", "momentum", "nesterov", "adam"};

}  // namespace

RateModel::RateModel(const Options& options) {
  const auto* named = std::ranges::find(rule_names, chosen_method(options));
  if (named != rule_names.end()) rule_ = static_cast<Rule>(named - rule_names.begin());
  if (rule_ != Rule::gd) momentum_ = options.momentum.value_or(default_momentum);
}

std::string_view RateModel::method() const { return rule_names.at(static_cast<std::size_t>(rule_)); }

RateModel::Recurrence RateModel::recurrence(double rate, double curvature) const {
  const double plain = 1 - rate * curvature * (rule_ == Rule::adam ? 1 - momentum_ : 1);
  if (rule_ == Rule::nesterov) return {(1 + momentum_) * plain, momentum_ * plain};
  return {plain + momentum_, momentum_};
}

double RateModel::limit(double curvature) const {
  const double heavy_ball = 2 * (1 + momentum_) / curvature;
  if (rule_ == Rule::nesterov) return heavy_ball / (1 + 2 * momentum_);
  return rule_ == Rule::adam ? heavy_ball / (1 - momentum_) : heavy_ball;
}

double RateModel::best_rate(double gentlest, double stiffest) const {
  if (rule_ != Rule::nesterov) return limit(gentlest + stiffest);
  const auto slower = [&](double rate) {
    return std::max(std::abs(factor(rate, gentlest)), std::abs(factor(rate, stiffest)));
  };
  double low = 0, high = limit(stiffest);
  for (int count = 0; count < 90; ++count) {
    const double third = (high - low) / 3;
    slower(low + third) < slower(high - third) ? high -= third : low += third;
  }
  return low;
}

double RateModel::factor(double rate, double curvature) const {
  const auto [p, q] = recurrence(rate, curvature);
  if (q == 0) return p;
  // The larger root of z² - p z + q.
  const double discriminant = p * p - 4 * q;
  return std::copysign(discriminant < 0 ? std::sqrt(q) : (std::abs(p) + std::sqrt(discriminant)) / 2, p);
}

double RateModel::left_after(double rate, double curvature, std::size_t steps) const {
  const auto [p, q] = recurrence(rate, curvature);
  if (q == 0) return std::pow(p, static_cast<double>(steps));
  // z^steps modulo z² - p z + q is a z + b, and then the error is a e1 + b e0.
  double a = 0, b = 1;
  for (auto bit = static_cast<int>(std::bit_width(steps)); bit-- > 0;) {
    b = b * b - q * std::pow(std::exchange(a, a * (p * a + 2 * b)), 2);
    if ((steps >> bit) % 2 == 1) b = -q * std::exchange(a, p * a + b);
  }
  return a * (rule_ == Rule::nesterov ? p - momentum_ : p - q) + b;
}

Regime regime_of(double factor) {
  constexpr double slack = 1e-9;
  if (std::abs(factor) <= slack) return Regime::one_step;
  if (std::abs(factor + 1) <= slack) return Regime::bouncing;
  if (std::abs(factor) > 1 + slack) return Regime::diverging;
  return factor > 0 ? Regime::gliding : Regime::zigzagging;
}

std::string_view name_of(Regime regime) {
  constexpr std::array names{"gliding", "one_step", "zigzagging", "bouncing", "diverging"};
  return names.at(static_cast<std::size_t>(regime));
}

}  // namespace thalweg
