#include "least_squares/system.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/blocks.hpp"

namespace thalweg::least_squares {
namespace {

void require_finite(ConstSpan values, std::string_view name) {
  if (all_finite(values)) return;
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  throw Error(fmt::format("{}[{}] is {}, and must be finite.", name, bad - values.begin(), *bad));
}

void check_input(std::size_t rows, std::size_t columns, ConstSpan b, const SolveOptions& options) {
  if (columns == 0) throw Error("A has no columns.");
  if (b.size() != rows)
    throw Error(fmt::format("A has {}, but b has {}.", counted(rows, "row"), counted(b.size(), "value")));
  if (!options.start.empty() && options.start.size() != columns) {
    throw Error(fmt::format("A has {}, but the start has {}.", counted(columns, "column"),
                            counted(options.start.size(), "value")));
  }
  if (!(options.l2 >= 0 && options.l2 < 1e280))
    throw Error(fmt::format("l2 is {}, and must be finite and not negative.", options.l2));
  require_finite(b, "b");
  require_finite(options.start, "start");
}

double norm_over_ranks(ConstSpan values, const Ranks& ranks) {
  const double own = norm(values);
  const double largest = ranks.largest(own);
  if (largest == 0) return 0;
  double squares = (own / largest) * (own / largest);
  ranks.sum({&squares, 1});
  return largest * std::sqrt(squares);
}

}  // namespace

System::System(const LinearMap& matrix, ConstSpan b, const SolveOptions& options)
    : ranks_(*options.descent.ranks), b_(b) {
  std::visit(
      [&](const auto& a) {
        check_input(a.rows, a.columns, b, options);
        matrix_ = make_operator(a);
      },
      matrix);
  survey_ = matrix_->survey(b);
  std::array totals{static_cast<double>(b.size()), survey_.pass_work, survey_.gram_work};
  ranks_.sum(totals);
  total_rows_ = static_cast<std::size_t>(totals[0]);
  if (total_rows_ == 0) throw Error("A has no rows.");
  survey_.pass_work = totals[1] + 4 * static_cast<double>(survey_.squares.size());
  survey_.gram_work = totals[2];
  survey_.band =
      static_cast<std::size_t>(ranks_.largest(static_cast<double>(std::max<std::size_t>(survey_.band, 1))));
  damping_ = std::sqrt(options.l2 * totals[0]);
  side_norm_ = norm_over_ranks(b, ranks_);
  if (!(side_norm_ < 1e150))
    throw Error("b is too large: its norm must be under 1e150. Divide A and b by a constant.");
  share_of_matrix_ = measure_columns() / longest_;
  // Looking ahead needs every row at hand, and squares of the entries well in range.
  if (ranks_.count() > 1 || longest_ < 1e-70 || longest_ > 1e70) survey_.looks_ahead = false;
  ranks_.sum(survey_.side_sums);
  if (!(side_norm_ * shortest_ > 1e-200 && side_norm_ * longest_ < 1e200)) survey_.side_sums.clear();
  start_size_ = scaled_norm(options.start);
}

// Returns the greatest length without the damping.
double System::measure_columns() {
  double undamped = 0;
  lengths_ = std::move(survey_.squares);
  Vector magnitudes = std::move(survey_.magnitudes);
  ranks_.sum(lengths_);
  ranks_.sum(magnitudes);
  for (std::size_t j = 0; j < columns(); ++j) {
    double& length = lengths_[j];
    length = length > 1e-280 && length < 1e280 ? std::sqrt(length) : magnitudes[j];
    if (!std::isfinite(length)) throw Error(fmt::format("A[:, {}] holds a value that is not finite.", j));
    undamped = std::max(undamped, length);
    if (damping_ > 0) length = std::hypot(length, damping_);
    if (length < 1e-300) length = 0;
    if (length == 0) continue;
    ++filled_;
    longest_ = std::max(longest_, length);
    shortest_ = std::min(shortest_, length);
  }
  if (filled_ == 0) longest_ = shortest_ = 1;
  return undamped > 0 ? undamped : longest_;
}

double System::pass(Span v, double keep, Span u) {
  ++passes_;
  if (rider_ == nullptr) {
    v.back() = matrix_->pass(v.first(columns()), keep, u);
  } else {
    v.back() = matrix_->double_pass(v.first(columns()), keep, u, rider_->board());
    ranks_.sum(rider_->board());
    rider_->alight();
  }
  ranks_.sum(v);
  return v.back();
}

void System::evaluate(Residual& out, ConstSpan x, double side_weight, Random* jitter) {
  const double size = std::max(side_weight * side_norm_, scaled_norm(x));
  out.unit = size > 1e-300 && size < 1e300 ? std::ldexp(1.0, std::ilogb(size)) : 1;
  out.rows.resize(b_.size());
  out.slope.resize(columns() + 1);
  out.damping.resize(damping_ > 0 ? columns() : 0);
  const double shrink = 1 / out.unit, side_factor = -side_weight * shrink;
  double squares = sum_over_blocks(b_.size(), [&](Range block) {
    const Span rows = slice(out.rows, block);
    std::ranges::transform(slice(b_, block), rows.begin(), [=](double side) { return side_factor * side; });
    return dot(rows, rows);
  });
  if (jitter != nullptr) {
    for (double& value : out.rows) value += value * epsilon * jitter->uniform(-2, 2);
  } else if (!survey_.side_sums.empty() && std::ranges::all_of(x, [](double value) { return value == 0; })) {
    for (std::size_t j = 0; j < columns(); ++j) out.slope[j] = side_factor * survey_.side_sums[j];
    std::ranges::fill(out.damping, 0.0);
    ranks_.sum({&squares, 1});
    out.norm = out.row_norm = out.unit * std::sqrt(squares);
    return;
  }
  for (std::size_t j = 0; j < columns(); ++j) out.slope[j] = shrink * x[j];
  for (std::size_t j = 0; j < out.damping.size(); ++j) out.damping[j] = damping_ * out.slope[j];
  out.row_norm = out.unit * std::sqrt(pass(out.slope, 1, out.rows));
  add_scaled(Span(out.slope).first(out.damping.size()), damping_, out.damping);
  out.norm = std::hypot(out.row_norm, out.unit * norm(out.damping));
}

double System::gradient_norm(ConstSpan x) {
  Residual at_x;
  residual(at_x, x);
  return gradient_factor() * at_x.unit * norm(at_x.gradient());
}

double System::loss(double row_norm, ConstSpan x) const {
  return loss(row_norm) + (damping_ > 0 ? loss(damping_ * norm(x)) : 0);
}

double System::scaled_norm(ConstSpan x) const {
  const double squares = sum_over_blocks(x.size(), [&](Range block) {
    double sum = 0;
    for (std::size_t j = block.begin; j < block.end; ++j) sum += (lengths_[j] * x[j]) * (lengths_[j] * x[j]);
    return sum;
  });
  if ((squares > 1e-280 && squares < 1e280) || max_abs(x) == 0) return std::sqrt(squares);
  Vector scaled(x.size());
  for (std::size_t j = 0; j < x.size(); ++j) scaled[j] = lengths_[j] * x[j];
  return norm(scaled);
}

double System::relative_error(double plain, double scaled, ConstSpan x,
                              std::optional<double> side_norm) const {
  if (plain == 0) return 0;
  // x may be 0, so an error is not measured against a ‖Dx‖ smaller than this. Heavy damping shrinks x, and
  // with it what is negligible.
  const double side = side_norm.value_or(side_norm_);
  const double negligible = side > 0 ? 1e-4 * side * share_of_matrix_ : start_size_;
  const double error = std::max(plain / std::max(norm(x), negligible / longest_),
                                scaled / std::max(scaled_norm(x), negligible));
  return std::isnan(error) ? infinity : error;
}

double System::distance(ConstSpan other, ConstSpan x, std::optional<double> side_norm) const {
  Vector difference(x.size());
  step_from(difference, other, -1, x);
  return relative_error(norm(difference), scaled_norm(difference), x, side_norm);
}

double System::visible_error(const Residual& residual, ConstSpan x) const {
  Vector move(columns());
  for (std::size_t j = 0; j < columns(); ++j)
    if (lengths_[j] > 0) move[j] = residual.slope[j] / lengths_[j] * residual.unit / lengths_[j];
  return relative_error(norm(move), scaled_norm(move), x);
}

}  // namespace thalweg::least_squares
