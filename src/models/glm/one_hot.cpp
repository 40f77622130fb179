#include "models/glm/one_hot.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/glm/conjugate_gradients.hpp"
#include "models/glm/hessian.hpp"

namespace thalweg::glm {
namespace {

constexpr std::size_t most_steps = 200;

std::vector<Range> find_factors(const StandardDesign& design) {
  const SparseView& x = *design.sparse();
  if (std::ranges::count(x.values.subspan(x.starts[0], x.starts[1] - x.starts[0]), 1.0) == 0) return {};
  Vector ones(x.columns);
  std::vector<std::int32_t> next;
  const auto count_ones = [&] {
    for (std::int64_t at = x.starts[0]; at < x.starts[x.rows]; ++at)
      ones[x.indices[at]] += x.values[at] == 1 ? 1 : infinity;
  };
  const ThreadLimit threads(part_count(4 * x.values.size()));
  parallel_for(
      2, [&](std::size_t job) { job == 0 ? void(next = next_sharing_a_row(design, x.rows)) : count_ones(); });
  std::vector<Range> factors;
  double rows = 0;
  for (std::size_t j = x.columns, end = j; j-- > 0;) {
    // A column that shares a row with itself repeats an entry.
    if (std::isinf(ones[j]) || std::cmp_equal(next[j], j)) {
      end = j, rows = 0;
      continue;
    }
    for (rows += ones[j]; std::cmp_greater(end, next[j]);) rows -= ones[--end];
    if (rows < static_cast<double>(x.rows)) continue;
    factors.push_back({j, end});
    end = j, rows = 0;
  }
  return factors;
}

// Two factors, of which the first has more levels.
struct Nest {
  std::size_t fine, coarse;
  std::vector<std::int32_t> parents;  ///< The coarse column of each fine level, or −1 if no row has it.
};

// A few rows rule out most pairs.
std::vector<Nest> find_nests(const SparseView& x, const std::vector<Range>& factors) {
  std::vector<Nest> nests;
  Indices factor_of(x.columns, factors.size());
  for (std::size_t fine = 0; fine < factors.size(); ++fine) {
    std::fill_n(&factor_of[factors[fine].begin], factors[fine].size(), fine);
    for (std::size_t coarse = 0; coarse < factors.size(); ++coarse) {
      if (factors[coarse].size() < factors[fine].size())
        nests.push_back({fine, coarse, std::vector<std::int32_t>(factors[fine].size(), -1)});
    }
  }
  std::vector<std::int32_t> columns(factors.size() + 1);
  for (std::size_t i = 0; i < x.rows && !nests.empty(); ++i) {
    for (std::int64_t at = x.starts[i]; at < x.starts[i + 1]; ++at)
      columns[factor_of[x.indices[at]]] = x.indices[at];
    for (std::size_t k = nests.size(); k-- > 0;) {
      Nest& nest = nests[k];
      std::int32_t& parent = nest.parents[columns[nest.fine] - factors[nest.fine].begin];
      if (parent < 0) parent = columns[nest.coarse];
      if (parent == columns[nest.coarse]) continue;
      std::swap(nest, nests.back());
      nests.pop_back();
    }
  }
  return nests;
}

}  // namespace

OneHotShifts::OneHotShifts(const StandardDesign& design, bool intercept) : factors_(find_factors(design)) {
  for (std::size_t k = intercept ? 0 : 1; k < factors_.size(); ++k, ++count_) {
    add_levels(factors_[k], 1);
    if (!intercept) add_levels(factors_[0], -1);
  }
  for (const auto& [fine, coarse, parents] : find_nests(*design.sparse(), factors_)) {
    const Range groups = factors_[coarse];
    for (std::size_t k = 0; k < groups.size(); ++k) entries_.push_back({count_ + k, groups.begin + k, 1});
    for (std::size_t k = 0; k < parents.size(); ++k) {
      if (parents[k] >= 0)
        entries_.push_back({count_ + parents[k] - groups.begin, factors_[fine].begin + k, -1});
    }
    count_ += groups.size();
  }
}

void OneHotShifts::add_levels(Range levels, double sign) {
  for (std::size_t j = levels.begin; j < levels.end; ++j) entries_.push_back({count_, j, sign});
}

// With the scaled moves as the columns of N, this is v − N t, where NᵀN t = Nᵀv.
bool OneHotShifts::remove(Span v, ConstSpan scales) const {
  const auto add_moves = [&](Span out, double factor, ConstSpan amounts) {
    for (const auto& [shift, j, sign] : entries_) out[j] += factor * sign * scales[j] * amounts[shift];
  };
  const auto along_moves = [&](ConstSpan values) {
    Vector parts(count_);
    for (const auto& [shift, j, sign] : entries_) parts[shift] += sign * scales[j] * values[j];
    return parts;
  };
  Vector squares(count_), moved(v.size());
  double size = 0;
  for (const auto& [shift, j, sign] : entries_) squares[shift] += scales[j] * scales[j], size += v[j] * v[j];
  ConjugateGradients run(along_moves(v), [&](Span parts) {
    for (std::size_t k = 0; k < count_; ++k) parts[k] = squares[k] > 0 ? parts[k] / squares[k] : 0;
  });
  for (std::size_t steps = 0; !(run.residual() <= 1e-14 * std::sqrt(size)); ++steps) {
    std::ranges::fill(moved, 0.0);
    add_moves(moved, 1, run.direction());
    if (steps == most_steps || !run.step(along_moves(moved))) return false;
  }
  add_moves(v, -1, run.solution());
  return true;
}

}  // namespace thalweg::glm
