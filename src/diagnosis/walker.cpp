#include "diagnosis/walker.hpp"

#include <array>

#include "descent/second_derivatives.hpp"

namespace thalweg {
namespace {

// In multiples of the noise. A false rise would pass a bad point, so it needs far more evidence than a fall.
constexpr double clear_fall = 3;
constexpr double clear_rise = 30;
constexpr double horizon = 1e15;
constexpr int most_sinking_steps = 12;
constexpr int most_creeping_steps = 60;

}  // namespace

Walker::Walker(Sampler& sampler, const Sample& point, ConstSpan sizes, Vector curvatures)
    : sampler_(sampler),
      sizes_(sizes),
      rounding_(sampler, point, sizes, std::move(curvatures)),
      best_(point),
      trial_(point),
      sunk_(point),
      origin_(point.x),
      bend_(point.size()),
      across_(point.size()) {}

bool Walker::is_lower(const Sample& sample) const {
  return sample.finite() && sample.loss < best_.loss - clear_fall * noise_at(sample);
}

bool Walker::keep_if_lower() {
  if (!is_lower(trial_)) return false;
  best_ = trial_;
  return true;
}

void Walker::visit(ConstSpan direction, double length, const Walls& walls) {
  step_from(trial_.x, origin_, length, direction);
  trial_.loss = not_a_number;
  lost_the_floor_ = false;
  if (!all_finite(trial_.x)) return;
  if (length < 1) add_scaled(trial_.x, length * length, bend_);
  sampler_.evaluate(trial_);
  if (walls.empty() || !trial_.finite()) return;
  slackening_ = 1;
  lost_the_floor_ = !sink(walls);
  for (std::size_t i = 0; i < bend_.size(); ++i) {
    bend_[i] = length > 1e-6 ? (trial_.x[i] - origin_[i] - length * direction[i]) / length / length : 0;
  }
}

// Newton steps across the valley. The walls grow steeper or gentler along it, which each step measures anew.
// Returns whether they reached the floor.
bool Walker::sink(const Walls& walls) {
  step_from(across_, trial_.x, -1, origin_);
  // A longer step would leave the valley, perhaps for where rounding hides everything.
  const double longest = 100 * (1 + relative_length(across_, sizes_));
  for (int count = 0; count < most_sinking_steps; ++count) {
    std::ranges::fill(across_, 0);
    for (const Vector& wall : walls) add_scaled(across_, -dot(wall, trial_.gradient), wall);
    const double slope = dot(across_, trial_.gradient), gain = -slope * slackening_ / 2;
    if (gain <= noise_at(trial_) / 4 || gain < 1e-3 * std::abs(trial_.loss - best_.loss)) return true;
    step_from(sunk_.x, trial_.x, slackening_, across_);
    if (!(slackening_ * relative_length(across_, sizes_) < longest) || !all_finite(sunk_.x)) return false;
    sampler_.evaluate(sunk_);
    if (!sunk_.finite()) return false;
    const double taken = 1 - dot(across_, sunk_.gradient) / slope;
    const bool lower = sunk_.loss < trial_.loss;
    if (!lower && !(taken > 1.5)) return false;
    slackening_ /= std::clamp(taken, 0.1, 10.0);
    if (lower) std::swap(trial_, sunk_);
  }
  return false;
}

// Visits the first point of a walk: where a fall that the slope promises comes true, or else a rise shows.
double Walker::first_length(ConstSpan direction, double curvature, const Walls& walls) {
  const double noise = noise_at(best_), slope = dot(best_.gradient, direction);
  const double shortest = sampler_.precision() / relative_length(direction, rounding_.fine_sizes());
  const double to_rise = std::sqrt(8 * clear_rise * noise / std::abs(curvature));
  const double to_bottom = -slope / std::abs(curvature);
  // A dip that is nearer still would show in a gradient that can be trusted.
  const double nearest = std::max(shortest, sampler_.has_gradient() ? epsilon : 0);
  const double usual = to_rise < 1e-4 ? std::max({to_rise, nearest, 1e-20}) : 1e-4;
  for (double length = std::min(to_bottom, 1e-2); -slope * length > 2 * clear_fall * noise;
       length /= length < 1e-20 ? 1e3 : 4) {
    visit(direction, length, walls);
    if (is_lower(trial_)) return length;
    if (length < shortest) break;
  }
  // A rise proves something only from so near that no dip can lie before it.
  double length = usual;
  while (length > nearest) {
    visit(direction, length, walls);
    const double excess = trial_.finite() ? (trial_.loss - best_.loss) / (30 * clear_rise * noise) : 1;
    if (excess < 1) return length;
    length = std::max(nearest, length / std::clamp(std::pow(excess, 0.25), 8.0, 1e30));
  }
  visit(direction, length, walls);
  return length;
}

// Between two points whose slopes face each other there may be a dip that the strides stepped over.
bool Walker::finds_dip(ConstSpan direction, double near, double far, const Walls& walls) {
  --dips_left_;
  for (int count = 0; count < 16; ++count) {
    const double middle = (near + far) / 2;
    visit(direction, middle, walls);
    if (keep_if_lower()) return true;
    (dot(trial_.gradient, direction) < 0 ? near : far) = middle;
  }
  return false;
}

// A long stride can pass from a level over a whole valley, so this looks at how the level ends.
bool Walker::ends_in_a_fall(ConstSpan direction, const Walk& walk, const Walls& walls) {
  if (walk.fell || walk.level < 1e-2 || ends_left_ == 0) return false;
  --ends_left_;
  double near = walk.level, far = walk.length;
  for (int count = 0; count < 8; ++count) {
    const double middle = std::sqrt(near * far);
    visit(direction, middle, walls);
    if (keep_if_lower()) return true;
    (trial_.finite() && trial_.loss <= best_.loss + clear_rise * noise_at(trial_) ? near : far) = middle;
  }
  return false;
}

// What looks like a wall may be a bend of the valley that the stride failed to follow. So this creeps on
// along the floor, from its last level point.
bool Walker::finds_way_round(ConstSpan direction, const Walk& walk, Vector floor, const Walls& walls) {
  if (walk.length < 1e-4) {
    // So near, the gradient may be too rough to find the floor at all.
    visit(direction, 1e-2, walls);
    if (keep_if_lower()) return true;
  }
  if (walk.level < 1e-5 || creeps_left_ == 0) return false;
  --creeps_left_;
  slackening_ = 1;
  Vector stride = floor;
  add_scaled(stride, -1, origin_);
  for (int count = 0, misses = 0; count < most_creeping_steps && misses < 3; ++count) {
    step_from(trial_.x, floor, 1, stride);
    sampler_.evaluate(trial_);
    if (trial_.finite()) sink(walls);
    if (keep_if_lower()) return true;
    const bool level = trial_.loss <= best_.loss + clear_rise * noise_at(trial_);
    misses = level ? 0 : misses + 1;
    if (level) step_from(stride, trial_.x, -1, std::exchange(floor, trial_.x));
    scale(stride, level ? 1.5 : 0.3);
  }
  return false;
}

// The start is the one place known to be higher, so a walk toward it does not stride past it.
double Walker::length_back_to_start(ConstSpan direction) const {
  double along = 0, squares = 0;
  for (std::size_t i = 0; i < direction.size(); ++i) {
    const double part = direction[i] / sizes_[i];
    along += part * (sampler_.start().x[i] - origin_[i]) / sizes_[i];
    squares += part * part;
  }
  return along / squares;
}

Walker::Walk Walker::walk(ConstSpan direction, double curvature, const Walls& walls) {
  origin_ = best_.x;
  std::ranges::fill(bend_, 0);
  const double back_to_start = length_back_to_start(direction);
  Walk walk{.length = first_length(direction, curvature, walls)};
  Vector last_x = origin_;
  double last_length = 0, last_fall = 1, growth = 4;
  bool sloped_down = false;
  while (all_finite(trial_.x)) {
    if (!trial_.finite()) {
      if (ends_in_a_fall(direction, walk, walls)) return {End::wall, walk.length, walk.level, true};
      return walk.ended_at(End::edge);
    }
    if (trial_.x == last_x && walk.length > 1e-3) {
      // A slope too slight to show in the loss still leads to the bound.
      if (dot(best_.gradient, direction) < 0 && trial_.loss <= best_.loss) best_ = trial_;
      return walk.ended_at(End::bound);
    }
    const bool slopes_down = dot(trial_.gradient, direction) < 0;
    const bool higher = trial_.loss > best_.loss + (walk.fell ? clear_fall : clear_rise) * noise_at(trial_);
    if (keep_if_lower()) {
      walk.fell = true;
      last_fall = std::max(1.0, walk.length);
    } else if (sloped_down && !slopes_down && !walk.fell && walk.length > 1e-2 && dips_left_ > 0 &&
               finds_dip(direction, last_length, walk.length, walls)) {
      return {End::wall, walk.length, walk.level, true};
    } else if (higher) {
      if (!walls.empty() && !walk.fell) walk.fell = finds_way_round(direction, walk, last_x, walls);
      if (ends_in_a_fall(direction, walk, walls)) walk.fell = true;
      return walk.ended_at(End::wall);
    } else {
      walk.level = walk.length;
    }
    last_x = trial_.x;
    sloped_down = slopes_down;
    last_length = walk.length;
    // Short strides where another valley is likeliest, within a few sizes of the point.
    growth = walk.length > 10 ? 4 * growth : (walk.length < 0.1 && !walk.fell ? 8 : 4);
    if (endless_levels_ >= 2 && !walk.fell) growth = std::max(growth, 1e3);  // The rest of a flat floor.
    if (walk.length < 1e-20) growth = 1e3;
    walk.length *= growth;
    if (last_length < back_to_start && !walk.fell) walk.length = std::min(walk.length, back_to_start);
    if (walk.length > horizon * last_fall) break;
    visit(direction, walk.length, walls);
  }
  endless_levels_ += walk.fell ? 0 : 1;
  return walk;
}

std::optional<Walker::End> Walker::scan(ConstSpan direction) {
  origin_ = best_.x;
  std::ranges::fill(bend_, 0);
  for (const double side : {1, -1}) {
    bool fell = false;
    for (double length = 1e-4; length < (fell ? horizon : 1e4); length *= 4) {
      visit(direction, side * length, {});
      if (keep_if_lower()) {
        fell = true;
      } else if (fell) {
        return End::wall;
      }
    }
    if (fell) return End::horizon;
  }
  return {};
}

double Walker::rise_at(ConstSpan direction, double length) {
  step_from(trial_.x, best_.x, length, direction);
  return sampler_.loss(trial_.x) - best_.loss;
}

bool Walker::rises_by_a_jump(ConstSpan direction, const Walk& walk) {
  double near = walk.level, far = walk.length;
  if (near < 1e-9 || rise_at(direction, near) != 0) return false;
  const double whole = rise_at(direction, far);
  for (int count = 0; count < 24; ++count) {
    const double middle = (near + far) / 2;
    (rise_at(direction, middle) == 0 ? near : far) = middle;
  }
  const double first = rise_at(direction, far);
  return first > 1e-4 * whole && first > 1e4 * noise_at(best_) && first > 1e-9 * sampler_.first_scale();
}

bool Walker::rises_like_a_tail(ConstSpan direction, double wall, const Walls& walls, double blur) {
  origin_ = best_.x;
  std::ranges::fill(bend_, 0);
  // Where the rise passes three heights, each many times the last. Up a power, the gaps widen.
  // A first height finds the smallest rise that the loss can show at all.
  // In single precision they stay lower, or a tail would have straightened out by the last.
  const bool single = sampler_.precision() > epsilon;
  const double growth = single ? 6 : 100;
  std::array<double, 4> lengths{};
  double height = (single ? 0.5 : 10) * (clear_rise * noise_at(best_) + blur), near = 0, far = wall,
         last = infinity;
  const auto below = [&](double length) {
    visit(direction, length, walls);
    return trial_.loss - best_.loss < height;
  };
  for (double& length : lengths) {
    for (int count = 0; below(far); ++count) {
      if (count == 40) return true;
      near = std::exchange(far, 1.5 * far);
    }
    double top = far;
    // A gap is needed to a hundredth.
    while (top - near > std::max(1e-11 * top, 1e-2 * (near - last)) && top > epsilon) {
      const double middle = (near + top) / 2;
      (below(middle) ? near : top) = middle;
    }
    last = length = near;
    visit(direction, top, walls);
    height = growth * std::max(height, trial_.loss - best_.loss);
  }
  // Losing the floor looks like a steep rise. Differences lose it by their own errors, even on a tail.
  if (lost_the_floor_ && sampler_.has_gradient()) return false;
  return lengths[3] - lengths[1] > 1e-8 * lengths[3] &&
         lengths[3] - lengths[2] < 1.5 * (lengths[2] - lengths[1]);
}

}  // namespace thalweg
