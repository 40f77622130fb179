#include "diagnosis/estimated_units.hpp"

namespace thalweg {
namespace {

constexpr int probes = 3;
constexpr int most_rounds = 8;
constexpr std::size_t sample_size = 301;
constexpr double rough_spread = 30;
constexpr double sharp_spread = 2;
// Six probes alone scatter the rows about threefold.
constexpr double mixed_spread = 4;
// The rows of a chain of springs have 0.3.
constexpr double most_sharp_scatter = 0.1;

// What random vectors v and their products p = U H U v show of each row, in sums over them.
class Rows {
 public:
  explicit Rows(std::size_t count)
      : v_(count), p_(count), sizes_(count), vv_(count), vp_(count), pp_(count) {}

  void clear() {
    for (Vector* sums : {&sizes_, &vv_, &vp_, &pp_}) std::ranges::fill(*sums, 0);
    probes_ = 0;
  }

  // `scratch` is as long as a row.
  void probe(SecondDerivatives& second, const Sample& at, ConstSpan sizes, ConstSpan units, Random& random,
             Span scratch) {
    const std::size_t n = count();
    for (double& part : v_) part = random.uniform(-1, 1);
    for (std::size_t i = 0; i < n; ++i) scratch[i] = units[i] * v_[i];
    second.product(at, sizes, scratch, p_);
    for (std::size_t i = 0; i < n; ++i) p_[i] *= units[i];
    for (std::size_t i = 0; i < n; ++i) sizes_[i] += std::abs(p_[i]), pp_[i] += p_[i] * p_[i];
    for (std::size_t i = 0; i < n; ++i) vv_[i] += v_[i] * v_[i], vp_[i] += v_[i] * p_[i];
    ++probes_;
  }

  std::size_t count() const { return v_.size(); }

  // Whether a positive diagonal entry explains nearly all of a usual row's p.
  bool diagonal_dominates() const {
    double excess = 0;
    for (std::size_t i = 0; i < count(); i += 1 + count() / sample_size) {
      const double explained = vp_[i] > 0 && std::isnormal(pp_[i]) ? vp_[i] / pp_[i] * vp_[i] / vv_[i] : 0;
      excess += sizes_[i] == 0 ? 0 : 1 - explained - most_sharp_scatter;
    }
    return excess < 0;
  }

  // Squares give the diagonal exactly, but they may overflow or vanish. The mean of |v| is a half.
  void lengths(Span out, bool by_squares) const {
    const double factor = 2.0 / probes_;
    for (std::size_t i = 0; i < count(); ++i)
      out[i] = by_squares && std::isnormal(pp_[i]) ? std::sqrt(pp_[i] / vv_[i]) : factor * sizes_[i];
  }

 private:
  Vector v_, p_;
  Vector sizes_, vv_, vp_, pp_;
  int probes_ = 0;
};

// Of a sample of the values that are normal numbers; NaN if there is none.
template <class Value>
double middle_of(std::size_t count, const Value& value) {
  Vector sample;
  for (std::size_t i = 0; i < count; i += 1 + count / sample_size) {
    if (std::isnormal(value(i))) sample.push_back(value(i));
  }
  const auto middle = sample.begin() + std::ssize(sample) / 2;
  std::ranges::nth_element(sample, middle);
  return sample.empty() ? not_a_number : *middle;
}

void limit(Span units, ConstSpan spans) {
  const double usual = middle_of(spans.size(), [&](std::size_t i) { return units[i] / spans[i]; });
  for (std::size_t i = 0; i < spans.size(); ++i) units[i] = std::min(units[i], 1e3 * usual * spans[i]);
}

// The lengths of the rows against the middle one.
struct Spread {
  ConstSpan lengths;
  bool sharp = false;
  bool mixed = false;
  double middle = middle_of(lengths.size(), [this](std::size_t i) { return lengths[i]; });

  bool is_outside(double length, double below, double above) const {
    return (length * below < middle || length > above * middle) && std::isnormal(length);
  }

  std::size_t count_outside(double below, double above) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(lengths, [&](double length) { return is_outside(length, below, above); }));
  }

  bool looks_mixed() const {
    const std::size_t many = lengths.size() / 10;
    return count_outside(rough_spread, rough_spread) > many ||
           std::min(count_outside(mixed_spread, infinity), count_outside(infinity, mixed_spread)) > many;
  }

  // About one row in ten thousand looks small by chance. Units slow each step a little, so it takes more
  // uneven rows to bring them in than to mend them.
  bool is_even(double leeway, bool has_units) const {
    const double wide = leeway * rough_spread, narrow = leeway * sharp_spread;
    if (sharp && count_outside(narrow, narrow) > lengths.size() / (has_units ? 300 : 30)) return false;
    if (mixed && count_outside(mixed_spread, mixed_spread) > lengths.size() / 30) return false;
    const std::size_t far = count_outside(wide, wide);
    return far == 0 || (far <= lengths.size() / 1000 && count_outside(1e4, wide) == 0);
  }

  void even_out(Span units) const {
    const double spread = sharp || mixed ? 1 : rough_spread;
    for (std::size_t i = 0; i < units.size(); ++i) {
      if (is_outside(lengths[i], spread, spread))
        units[i] *= std::sqrt(std::clamp(middle / lengths[i], 1e-300, 1e300));
    }
  }
};

}  // namespace

Vector sizes_for_differences(ConstSpan sizes, ConstSpan units) {
  Vector wider(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) wider[i] = sizes[i] / units[i];
  const auto [least, most] = std::ranges::minmax(wider);
  const double floor = least * std::min(std::sqrt(most / least), 1e4);
  for (std::size_t i = 0; i < sizes.size(); ++i) wider[i] = std::max(sizes[i], floor * units[i]);
  return wider;
}

EstimatedUnits::EstimatedUnits(SecondDerivatives& second, const Sample& at, ConstSpan sizes, Random random,
                               Vector first, ConstSpan spans)
    : units(std::move(first)) {
  const bool has_units = !units.empty();
  units.resize(at.size(), 1);
  Rows rows(at.size());
  Vector lengths(at.size());
  const auto measured = [&] {
    const Vector wider = spans.empty() ? Vector() : sizes_for_differences(sizes, units);
    for (int count = 0; count < probes; ++count)
      rows.probe(second, at, spans.empty() ? sizes : wider, units, random, lengths);
    sharp = rows.diagonal_dominates();
    rows.lengths(lengths, sharp);
    Spread spread{lengths, sharp};
    spread.mixed = mixed = (changed && mixed) || spread.looks_mixed();
    return spread;
  };
  for (int round = 1;; ++round, rows.clear()) {
    limit(units, spans);
    // Otherwise rows near the limit would cross it by chance, round after round.
    const double leeway = changed ? 3 : 1;
    if (measured().is_even(leeway, has_units) || round == most_rounds) break;
    // A row that was scaled up by mistake would slow every step, so more probes must agree.
    const Spread spread = measured();
    if (spread.is_even(leeway, has_units)) break;
    const bool settles_it = sharp && spans.empty() && spread.count_outside(1e3, 1e3) == 0;
    spread.even_out(units);
    changed = true;
    if (!settles_it) continue;
    std::ranges::replace_if(lengths, [](double length) { return std::isnormal(length); }, spread.middle);
    break;
  }
  curvatures = std::move(lengths);
  for (std::size_t i = 0; i < units.size(); ++i) curvatures[i] = curvatures[i] / units[i] / units[i];
}

}  // namespace thalweg
