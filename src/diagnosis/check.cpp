#include "diagnosis/check.hpp"

#include "descent/truncated_cg.hpp"
#include "diagnosis/logarithms.hpp"
#include "diagnosis/newton_check.hpp"
#include "diagnosis/survey.hpp"

namespace thalweg {
namespace {

// A fall of this many times the loss's first scale has left every digit of the start behind.
constexpr double bottomless = 1e15;

// The usual sizes are too wide for a parameter that ends far below its start, or has come only a small
// share of its value.
Vector tight_sizes(const Sampler& sampler, ConstSpan x) {
  Vector sizes = sizes_at(sampler, x);
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double travel = std::abs(x[i] - sampler.start().x[i]), value = std::abs(x[i]);
    if (value > 1e-15 * sizes[i]) sizes[i] = std::clamp(travel, 1e-6 * value, value);
  }
  return sizes;
}

// A bound may hold a parameter only by the rounding of a slope that is really zero. Returns the way in, if
// so.
std::optional<Vector> way_off_the_bounds(Sampler& sampler, const Sample& point) {
  if (std::ranges::count(point.held, 1) == 0) return {};
  Vector inward(point.size()), x = point.x, gradient(point.size());
  const Bounds& bounds = sampler.bounds();
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (!point.is_held(i) || bounds.low(i) == bounds.high(i)) continue;
    inward[i] = (x[i] == bounds.low(i) ? 1 : -1) * sampler.size(i, x[i]);
  }
  add_scaled(x, tolerance_of(sampler), inward);
  sampler.loss_and_gradient(x, gradient);
  for (std::size_t i = 0; i < x.size(); ++i) inward[i] *= gradient[i] * inward[i] < 0 ? 1 : 0;
  if (max_abs(inward) == 0) return {};
  return inward;
}

// A parameter that heads for zero never gets there by shrinking.
void try_zeros(Sampler& sampler, Sample& point) {
  if (!sampler.has_loss()) return;
  Sample zeroed = point;
  for (const double share : {1e-6, 1e-3}) {
    bool changed = false;
    for (std::size_t i = 0; i < point.size(); ++i) {
      const double zero = sampler.bounds().clamp(i, 0);
      if (std::abs(point.x[i]) < share * sampler.unit(i))
        changed = std::exchange(zeroed.x[i], zero) != zero || changed;
    }
    if (!changed || !(sampler.loss(zeroed.x) < point.loss)) continue;
    sampler.evaluate(zeroed);
    if (zeroed.finite()) point = zeroed;
  }
}

// A parameter that has ended far below its start, and is no rounding of zero, is its own unit from now on.
void narrow_units(Sampler& sampler, const Sample& point) {
  if (!sampler.has_loss() || point.size() > Sampler::most_measured) return;
  std::optional<double> blur;
  Vector x;
  for (std::size_t i = 0; i < point.size(); ++i) {
    if (point.x[i] == 0 || std::abs(point.x[i]) >= 1e-6 * sampler.unit(i)) continue;
    if (!blur) {
      scale(x = point.x, 1 + tolerance_of(sampler));
      blur = std::abs(sampler.loss(x) - point.loss) + 10 * sampler.precision() * std::abs(point.loss);
    }
    (x = point.x)[i] = 0;
    if (!(sampler.loss(x) - point.loss <= 100 * *blur)) sampler.set_unit(i, std::abs(point.x[i]));
  }
}

// With the whole Hessian. Returns nothing if the quick check has settled it.
std::optional<Directions> check_densely(Sampler& sampler, SecondDerivatives& second, Finding& finding,
                                        bool may_pass, std::optional<LocalModel> earlier) {
  const auto passes = [&](LocalModel& model, double allowed_miss = 0.2) {
    const auto error =
        may_pass ? pin_down(sampler, model, second.accuracy(), finding.best, allowed_miss) : std::nullopt;
    if (error) finding.kind = Finding::Kind::minimum;
    finding.error = error.value_or(infinity);
    return error.has_value();
  };
  if (earlier) {
    // Two Hessians that agree this closely on a random direction are the same, as on a quadratic.
    earlier->sizes = sizes_at(sampler, finding.best.x);
    if (passes(*earlier, 1e-5)) return {};
  }
  LocalModel model(second, finding.best, sizes_at(sampler, finding.best.x));
  if (passes(model)) return {};
  if (Vector tight = tight_sizes(sampler, finding.best.x); relative_length(model.sizes, tight) > 30) {
    LocalModel closer(second, finding.best, std::move(tight));
    if (passes(closer)) return {};
    if (closer.asymmetry < model.asymmetry) model = std::move(closer);
  }
  return principal_directions(second, sampler.start(), finding.best, std::move(model));
}

Finding check_along_lines(Sampler& sampler, const Sample& point, Learnt earlier = {}) {
  Finding finding{.best = point};
  sampler.measure_units();
  try_zeros(sampler, finding.best);
  narrow_units(sampler, finding.best);
  const bool faithful = sampler.tune_differences(finding.best);
  if (!finding.best.finite()) return {.kind = Finding::Kind::edge, .best = point};

  SecondDerivatives second(sampler);
  const std::optional<Vector> inward = way_off_the_bounds(sampler, finding.best);
  std::optional<Directions> directions =
      second.affordable()
          ? check_densely(sampler, second, finding, faithful && !inward, std::move(earlier.hessian))
          : sampled_directions(sampler, second, finding, std::move(earlier.units));
  if (!directions) return finding;
  if (inward) directions->lines.insert(directions->lines.begin(), {*inward});
  if (sampler.has_loss()) {
    survey(sampler, std::move(*directions), tight_sizes(sampler, finding.best.x), finding);
  } else {
    const bool convex =
        std::ranges::all_of(directions->lines, [](const auto& line) { return line.curvature >= 0; });
    if (convex && finding.solved && finding.error <= tolerance_of(sampler))
      finding.kind = Finding::Kind::minimum;
  }
  return finding;
}

void follow_the_bend(Sampler& sampler, Finding& finding) {
  Logarithms logarithms(sampler, finding.best.x, finding.bend);
  const Bounds none;
  Sampler straightened(logarithms.objective(), none, logarithms.start());
  if (!straightened.start().finite()) return;
  const Finding there = check_along_lines(straightened, straightened.start());
  if (there.kind == Finding::Kind::minimum) return;
  Sample lower = finding.best;
  copy(lower.x, logarithms.plain(there.best.x));
  sampler.evaluate(lower);
  if (lower.finite() && lower.loss < finding.best.loss) {
    finding.kind = Finding::Kind::lower;
    finding.best = std::move(lower);
  }
}

}  // namespace

Finding check(Sampler& sampler, const Sample& point, Learnt earlier) {
  Finding finding = check_along_lines(sampler, point, std::move(earlier));
  const bool level = finding.kind == Finding::Kind::minimum || finding.kind == Finding::Kind::tail;
  if (level && !finding.bend.empty()) follow_the_bend(sampler, finding);
  return finding;
}

bool is_plainly_far(Sampler& sampler, const Sample& point) {
  constexpr std::size_t always_checked = 20;
  if (point.size() <= always_checked) return false;
  SecondDerivatives second(sampler);
  const Vector sizes = sizes_at(sampler, point.x);
  const double far = 1e-4 * norm(sizes);
  TruncatedCg newton(point.size());
  // Each product lengthens the step toward Newton's, so the first few may be enough.
  for (const std::size_t products : {1, 30}) {
    newton.solve([&](ConstSpan v, Span out) { second.product(point, sizes, v, out); }, point.gradient,
                 {infinity, 1e-2, products});
    if (norm(newton.step()) > far && -dot(newton.step(), point.gradient) > 1e-8 * std::abs(point.loss))
      return true;
    if (second.affordable()) break;
  }
  return false;
}

double allowed_error(const Sampler& sampler, std::size_t i, double at_minimum) {
  const double tolerance = tolerance_of(sampler), value = std::abs(at_minimum), unit = sampler.unit(i);
  // Zero has no size of its own to be relative to.
  if (value <= 1e3 * sampler.gradient_precision() * unit) return 1e-2 * tolerance * unit;
  // Relative to the value or, where that is mostly an offset, to the way that it has come.
  const double travel = std::abs(at_minimum - sampler.start().x[i]);
  return std::max(tolerance * std::clamp(travel, 1e-4 * value, value),
                  100 * sampler.precision() * std::max(value, unit));
}

bool is_at_minimum(const Sampler& sampler, ConstSpan x, const Finding& finding) {
  if (finding.kind != Finding::Kind::minimum) return false;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (std::abs(x[i] - finding.best.x[i]) > allowed_error(sampler, i, finding.best.x[i])) return false;
  }
  return true;
}

bool has_run_away(Sampler& sampler, const Sample& point) {
  const Sample& start = sampler.start();
  const double fall = start.loss - point.loss;
  const double first_scale = sampler.first_scale();
  if (!(fall > 0)) return false;
  if (sampler.saw_minus_infinity() || point.loss < -1e300) return true;
  double growth = 0;
  for (std::size_t i = 0; i < start.size(); ++i)
    growth = std::max(growth, std::abs(point.x[i]) / sampler.unit(i));
  if (fall > bottomless * first_scale && (growth > 1e6 || first_scale > 0)) return true;
  // A logarithm never gets deep, but it still falls at the end of the range of numbers.
  Vector nearer = point.x;
  for (std::size_t i = 0; i < nearer.size(); ++i)
    nearer[i] *= std::abs(nearer[i]) > 1e100 * sampler.unit(i) ? 1e-20 : 1;
  return nearer != point.x && sampler.loss(nearer) - point.loss > 1e-3 * fall;
}

std::vector<std::size_t> parameters_along(const Sampler& sampler, ConstSpan x, ConstSpan move, double share) {
  Vector parts(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) parts[i] = std::abs(move[i]) / sampler.span(i, x[i]);
  const double largest = max_abs(parts);
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < x.size(); ++i) {
    if (parts[i] > 0 && parts[i] >= share * largest) indices.push_back(i);
  }
  return indices;
}

}  // namespace thalweg
