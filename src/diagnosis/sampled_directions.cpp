#include <thalweg/base/random.hpp>

#include "descent/truncated_cg.hpp"
#include "diagnosis/directions.hpp"
#include "diagnosis/estimated_units.hpp"
#include "diagnosis/newton_check.hpp"

namespace thalweg {
namespace {

using Gentlest = Finding::Gentlest;

// For each solve, as many as the largest whole Hessian costs.
constexpr std::size_t most_products = Sampler::most_measured;
constexpr std::size_t most_slack_axes = 4;
constexpr int mixtures = 3;
constexpr double flat_share = 1e-6;  // Of the usual curvature.

// It works in the estimated units, and hands out lines in the user's own.
class Sampling {
 public:
  Sampling(Sampler& sampler, SecondDerivatives& second, Finding& finding, Vector first_units)
      : sampler_(sampler),
        second_(second),
        finding_(finding),
        point_(finding.best),
        sizes_(sizes_at(sampler, point_.x)),
        estimate_(second, point_, sizes_, sampler.random(), std::move(first_units),
                  sampler.has_curvature() ? Vector() : spans_at(sampler, point_.x)),
        wider_sizes_(sizes_for_differences(sizes_, estimate_.units)),
        solver_(point_.size()),
        direction_(point_.size()),
        bent_(point_.size()) {}

  Directions run() {
    found_.curvatures = estimate_.curvatures;
    finding_.gentlest = probe_at_random();
    polish();
    add_slack_axes();
    if (finding_.gentlest != Gentlest::curved) add_soft_part_of_the_way_back();
    return std::move(found_);
  }

 private:
  void product(ConstSpan v, Span out, bool central = false) {
    for (std::size_t i = 0; i < v.size(); ++i) direction_[i] = v[i] * estimate_.units[i];
    second_.product(point_, central ? sizes_ : wider_sizes_, direction_, out, central);
    for (std::size_t i = 0; i < v.size(); ++i) out[i] *= estimate_.units[i];
  }

  TruncatedCg::End solve(ConstSpan slopes, double residual_share) {
    return solver_.solve([&](ConstSpan v, Span out) { product(v, out); }, slopes,
                         {infinity, residual_share, most_products});
  }

  // Leaves the product in `bent_`.
  Directions::Line line_along(ConstSpan v, bool central = false) {
    product(v, bent_, central);
    return {direction_, dot(v, bent_)};
  }

  // A random vector has a share of about 1/√n in each eigenvector. So a solve that leaves 1e-4 of that has
  // almost surely met them all, and its answer points along the gentlest.
  Gentlest probe_at_random() {
    const std::size_t n = point_.size();
    Random random = sampler_.random(1);
    Vector slopes(n);
    for (std::size_t i = 0; i < n; ++i) slopes[i] = point_.is_held(i) ? 0 : random.uniform(-1, 1);
    if (norm(slopes) == 0) return Gentlest::curved;  // Bounds hold every parameter.
    product(slopes, bent_);
    usual_curvature_ = norm(bent_) / norm(slopes);

    const TruncatedCg::End end = solve(slopes, 1e-4 / std::sqrt(n));
    const ConstSpan gentlest =
        end == TruncatedCg::End::not_convex ? solver_.last_direction() : solver_.step();
    Directions::Line& line = found_.lines.emplace_back(line_along(gentlest));
    const double share = line.curvature / usual_curvature_ / dot(gentlest, gentlest);
    const bool flat = end == TruncatedCg::End::not_convex || !(share >= flat_share);
    line.inexact = flat || end != TruncatedCg::End::solved;
    // The units magnify even a curvature that is only rounding.
    const double reach = relative_length(line.direction, sizes_);
    const bool soft = is_soft(-line.curvature / reach / reach, sampler_.start(), point_);
    if (share < -std::max(flat_share, 1e3 * second_.accuracy()) && !soft) return Gentlest::negative;
    if (flat) return Gentlest::flat;
    return line.inexact ? Gentlest::unknown : Gentlest::curved;
  }

  // Newton steps, whose length is the error that is left.
  void polish() {
    Sample trial = point_;
    Vector slopes(point_.size());
    for (int round = 0; round < 3; ++round) {
      for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = point_.gradient[i] * estimate_.units[i];
      const TruncatedCg::End end = solve(slopes, 1e-4);
      if (end == TruncatedCg::End::not_convex) found_.lines.push_back(line_along(solver_.last_direction()));
      found_.lines.push_back(line_along(solver_.step()));
      finding_.solved = end == TruncatedCg::End::solved;
      finding_.error = relative_length(direction_, sizes_);
      if (!finding_.solved || finding_.error > 1e-2) break;
      step_from(trial.x, point_.x, 1, direction_);
      sampler_.evaluate(trial);
      for (std::size_t i = 0; i < slopes.size(); ++i) bent_[i] = trial.gradient[i] * estimate_.units[i];
      if (!trial.finite() || !(norm(bent_) < norm(slopes) / 4)) break;
      std::swap(point_, trial);
      if (finding_.error <= tolerance_of(sampler_)) break;
    }
  }

  // A parameter with little or no curvature hardly shows in a solve over all of them, but it stands out by
  // its unit. These are walked alone, in random mixtures, and back toward the start.
  void add_slack_axes() {
    const std::size_t n = point_.size();
    const Sample& start = sampler_.start();
    Vector back(n);
    std::vector<std::size_t> slack;
    for (std::size_t i = 0; i < n; ++i) {
      const double way = start.x[i] - point_.x[i],
                   span = std::max(std::abs(way), sampler_.span(i, point_.x[i]));
      if (point_.is_held(i) || !is_soft(found_.curvatures[i] * span * span, start, point_)) continue;
      slack.push_back(i);
      back[i] = way / estimate_.units[i];
    }
    if (slack.empty()) return;
    add_way_back(line_along(back, true), back);
    Random random = sampler_.random(2);
    for (int made = 0; made < mixtures && slack.size() > 1; ++made) {
      Vector& mixture = found_.lines.emplace_back(Directions::Line{Vector(n)}).direction;
      for (const std::size_t i : slack) mixture[i] = random.normal() * sampler_.span(i, point_.x[i]);
    }
    std::ranges::stable_sort(slack, {},
                             [&](std::size_t i) { return found_.curvatures[i] * sizes_[i] * sizes_[i]; });
    for (const std::size_t i : std::span(slack).first(std::min(slack.size(), most_slack_axes)))
      found_.lines.emplace_back(Directions::Line{Vector(n), found_.curvatures[i]}).direction[i] = 1;
  }

  // Conjugate gradients on H p = H v find the part of v that has curvature, and leave the rest.
  void add_soft_part_of_the_way_back() {
    Vector back(point_.size());
    for (std::size_t i = 0; i < back.size(); ++i)
      back[i] = point_.is_held(i) ? 0 : (sampler_.start().x[i] - point_.x[i]) / estimate_.units[i];
    Directions::Line line = line_along(back, true);
    if (line.curvature < 1e-12 * usual_curvature_ * dot(back, back)) found_.level_way_back = line.direction;
    bool solved = finding_.gentlest == Gentlest::flat;  // Otherwise a solve would not end either.
    for (int pass = 0; pass < 3 && solved && !is_soft(std::abs(line.curvature), sampler_.start(), point_);
         ++pass) {
      solved = solve(Vector(bent_), 1e-3) == TruncatedCg::End::solved;
      add_scaled(back, 1, solver_.step());
      line = line_along(back, true);
    }
    add_way_back(std::move(line), back);
  }

  void add_way_back(Directions::Line line, ConstSpan back) {
    line.inexact = true;
    line.in_valley = !(line.curvature > flat_share * usual_curvature_ * dot(back, back));
    found_.ways_back.push_back(std::move(line));
  }

  Sampler& sampler_;
  SecondDerivatives& second_;
  Finding& finding_;
  Sample& point_;
  Vector sizes_;
  EstimatedUnits estimate_;
  Vector wider_sizes_;
  TruncatedCg solver_;
  Vector direction_;  ///< Of the last product, in the user's units.
  Vector bent_;
  double usual_curvature_ = 0;
  Directions found_;
};

}  // namespace

Directions sampled_directions(Sampler& sampler, SecondDerivatives& second, Finding& finding,
                              Vector first_units) {
  const std::size_t before = sampler.evaluations();
  Directions directions = Sampling(sampler, second, finding, std::move(first_units)).run();
  finding.products = sampler.evaluations() - before;
  return directions;
}

}  // namespace thalweg
