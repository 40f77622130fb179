#include "diagnosis/estimated_units.hpp"

namespace thalweg {
namespace {

constexpr int probes = 3;
constexpr int most_rounds = 8;
constexpr std::size_t sample_size = 301;
constexpr double rough_spread = 30;
constexpr double sharp_spread = 2;
// The rows of a chain of springs have 0.3.
constexpr double most_sharp_scatter = 0.1;

// What the probes v and their products p = U H U v show of one row.
struct Row {
  double size = 0;  ///< Σ|p|
  double v_size = 0, vv = 0, vp = 0, pp = 0;

  void add(double v, double p) {
    size += std::abs(p), v_size += std::abs(v), vv += v * v, vp += v * p, pp += p * p;
  }
  /// The share of p that a positive diagonal entry does not explain.
  double scatter() const { return vp > 0 && std::isnormal(pp) ? 1 - vp / pp * vp / vv : 1; }
};

void add_probes(std::span<Row> rows, SecondDerivatives& second, const Sample& at, ConstSpan sizes,
                ConstSpan units, Random& random) {
  Vector v(rows.size()), direction(v), product(v);
  for (int count = 0; count < probes; ++count) {
    for (double& part : v) part = random.uniform(-1, 1);
    for (std::size_t i = 0; i < v.size(); ++i) direction[i] = units[i] * v[i];
    second.product(at, sizes, direction, product);
    for (std::size_t i = 0; i < v.size(); ++i) rows[i].add(v[i], units[i] * product[i]);
  }
}

// Of some hundreds of the values that are not NaN.
template <class Value>
double middle_of(std::size_t count, const Value& value) {
  Vector sample;
  for (std::size_t i = 0; i < count; i += 1 + count / sample_size) {
    if (!std::isnan(value(i))) sample.push_back(value(i));
  }
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  return sample.empty() ? not_a_number : *middle;
}

void limit(Span units, ConstSpan spans) {
  const double usual = middle_of(spans.size(), [&](std::size_t i) { return units[i] / spans[i]; });
  for (std::size_t i = 0; i < spans.size(); ++i) units[i] = std::min(units[i], 1e3 * usual * spans[i]);
}

// The sizes of the rows against the middle one.
class Spread {
 public:
  explicit Spread(std::span<const Row> rows) : sizes_(rows.size()) {
    double excess = 0;
    for (std::size_t i = 0; i < rows.size(); i += 1 + rows.size() / sample_size)
      excess += rows[i].size == 0 ? 0 : rows[i].scatter() - most_sharp_scatter;
    sharp_ = excess < 0;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const bool by_squares = sharp_ && std::isnormal(rows[i].pp);
      const double size = by_squares ? std::sqrt(rows[i].pp / rows[i].vv) : rows[i].size;
      sizes_[i] = std::isnormal(size) ? size : not_a_number;
    }
    scale(sizes_, 1 / middle_of(sizes_.size(), [&](std::size_t i) { return sizes_[i]; }));
  }

  bool is_sharp() const { return sharp_; }

  // About one row in ten thousand looks small by chance. Units slow each step a little, so it takes more
  // uneven rows to bring them in than to mend them.
  bool is_even(double leeway, bool has_units) const {
    const double rough = leeway * rough_spread, sharp = leeway * sharp_spread;
    return count_outside(1 / rough, rough) <= sizes_.size() / 1000 && count_outside(1e-4, rough) == 0 &&
           (!sharp_ || count_outside(1 / sharp, sharp) <= sizes_.size() / (has_units ? 300 : 30));
  }

  void even_out(Span units) const {
    const double spread = sharp_ ? 1 : rough_spread;
    for (std::size_t i = 0; i < units.size(); ++i) {
      if (sizes_[i] < 1 / spread || sizes_[i] > spread)
        units[i] /= std::sqrt(std::clamp(sizes_[i], 1e-300, 1e300));
    }
  }

 private:
  std::size_t count_outside(double low, double high) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(sizes_, [=](double size) { return size < low || size > high; }));
  }

  Vector sizes_;  ///< NaN for a row without curvature.
  bool sharp_ = false;
};

}  // namespace

EstimatedUnits::EstimatedUnits(SecondDerivatives& second, const Sample& at, ConstSpan sizes, Random random,
                               Vector first, ConstSpan spans)
    : units(std::move(first)), curvatures(at.size()) {
  const bool has_units = !units.empty();
  units.resize(at.size(), 1);
  limit(units, spans);
  std::vector<Row> rows;
  for (int round = 0; round < most_rounds; ++round) {
    // Otherwise rows near the limit would cross it by chance, round after round.
    const double leeway = changed ? 3 : 1;
    const auto measured = [&] {
      add_probes(rows, second, at, sizes, units, random);
      return Spread(rows);
    };
    rows.assign(at.size(), {});
    Spread spread = measured();
    // A row that was scaled up by mistake would slow every step, so more probes must agree.
    if (!spread.is_even(leeway, has_units)) spread = measured();
    sharp = spread.is_sharp();
    for (std::size_t i = 0; i < rows.size(); ++i)
      curvatures[i] = rows[i].size / rows[i].v_size / units[i] / units[i];
    if (spread.is_even(leeway, has_units)) break;
    spread.even_out(units);
    limit(units, spans);
    changed = true;
  }
}

}  // namespace thalweg
