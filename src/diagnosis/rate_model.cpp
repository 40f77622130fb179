#include <thalweg/diagnosis/rate_model.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

#include <thalweg/descent/rate_rule.hpp>

namespace thalweg {
namespace {

constexpr std::array<std::string_view, 4> rule_names{"gd", "momentum", "nesterov", "adam"};

}  // namespace

RateModel::RateModel(const Options& options) : decay_(options.weight_decay) {
  const auto* named = std::ranges::find(rule_names, chosen_method(options));
  if (named != rule_names.end()) rule_ = static_cast<Rule>(named - rule_names.begin());
  if (rule_ != Rule::gd) momentum_ = options.momentum.value_or(default_momentum);
}

std::string_view RateModel::method() const { return rule_names.at(static_cast<std::size_t>(rule_)); }

RateModel::Recurrence RateModel::recurrence(double rate, double curvature) const {
  const double kept = 1 - rate * decay_, push = rate * curvature * (rule_ == Rule::adam ? 1 - momentum_ : 1);
  if (rule_ == Rule::nesterov) return {kept + momentum_ - (1 + momentum_) * push, momentum_ * (kept - push)};
  return {kept - push + momentum_, momentum_ * kept};
}

// Where a root of the recurrence is -1.
double RateModel::limit(double curvature) const {
  if (rule_ == Rule::nesterov) curvature *= 1 + 2 * momentum_;
  if (rule_ == Rule::adam) curvature *= 1 - momentum_;
  return 2 * (1 + momentum_) / (curvature + (1 + momentum_) * decay_);
}

double RateModel::best_rate(double gentlest, double stiffest) const {
  if (rule_ != Rule::nesterov && decay_ == 0) return limit(gentlest + stiffest);
  const auto slower = [&](double rate) {
    return std::max(std::abs(factor(rate, gentlest)), std::abs(factor(rate, stiffest)));
  };
  double low = 0, high = limit(stiffest);
  for (int count = 0; count < 90; ++count) {
    const double third = (high - low) / 3;
    if (slower(low + third) < slower(high - third)) {
      high -= third;
    } else {
      low += third;
    }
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
    std::tie(a, b) = std::pair(a * (p * a + 2 * b), b * b - q * a * a);
    if ((steps >> bit) % 2 == 1) std::tie(a, b) = std::pair(p * a + b, -q * a);
  }
  return a * (p - momentum_) + b;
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
