#include "models/glm/separation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "models/glm/conjugate.hpp"
#include "models/glm/flat.hpp"

namespace thalweg::glm {
namespace {

constexpr int most_rounds = 8;
constexpr double most_margins = 2e7;

// Calls `visit(place, margin)` for each output of each row that still counts. The margin is how far the
// scores go towards fitting it in the limit. A count above zero has no such limit: it is best left alone.
template <class Visit>
void for_each_margin(Likelihood& rows, ConstSpan theta, const Flags& ignored, const Visit& visit) {
  const std::size_t outputs = rows.outputs();
  Vector scores(rows.design().rows * outputs);
  rows.scores(theta, scores);
  for (std::size_t i = 0; i < rows.design().rows; ++i) {
    const double y = rows.target(i);
    for (std::size_t k = 0, place = i * outputs; k < outputs && rows.weight(i) > 0; ++k, ++place) {
      if (!ignored.empty() && ignored[place]) continue;
      if (outputs > 1) {
        visit(place, scores[i * outputs + static_cast<std::size_t>(y)] - scores[place]);
      } else if (y == 0) {
        visit(place, -scores[place]);
      } else {
        visit(place, rows.family() == Family::logistic ? scores[place] : -std::abs(scores[place]));
      }
    }
  }
}

// Marks what θ misses by less than `miss` as separated, and returns the number of new marks on all ranks.
double mark_fitted(Problem& problem, ConstSpan theta, double miss, const Flags& earlier) {
  Likelihood& rows = problem.likelihood;
  const double usual = rows.family() == Family::poisson ? std::min(problem.targets.mean, 1.0) : 1;
  const double least_margin = std::max(-std::log(miss * usual), 0.0);
  double marks = 0;
  rows.separated.resize(problem.design.rows * rows.outputs());
  for_each_margin(rows, theta, earlier, [&](std::size_t place, double margin) {
    rows.separated[place] = margin > least_margin;
    marks += rows.separated[place];
  });
  problem.design.ranks->sum({&marks, 1});
  return marks;
}

struct FlatPart {
  Vector direction;  ///< The part of the heading that changes no row but the marked ones.
  Flags open;        ///< The user's coefficients that some flat direction moves.
};

void mark_open(const Problem& problem, ConstSpan direction, Flags& open) {
  for (std::size_t first = 0; first < problem.size(); first += problem.design.width()) {
    double intercept = direction[first], size = std::abs(intercept);
    for (std::size_t j = first + 1; j < first + problem.design.width(); ++j) {
      if (direction[j] == 0) continue;
      open[problem.user_index(j)] = true;
      intercept -= direction[j] * problem.design.offset(j);
      size += std::abs(direction[j] * problem.design.offset(j));
    }
    if (std::abs(intercept) > 1e-7 * size) open[problem.user_index(first)] = true;
  }
}

FlatPart flat_part(Problem& problem, ConstSpan heading) {
  FlatPart flat{Vector(problem.size()), Flags(problem.user_size())};
  if (Slots::of(problem).fit_in_memory()) {
    hold_flat_coefficients(problem, [&](std::size_t index, ConstSpan direction) {
      add_scaled(flat.direction, heading[index], direction);
      mark_open(problem, direction, flat.open);
    });
    return flat;
  }
  const Vector zero(problem.size());
  const Diagonal diagonal(problem, zero);
  Vector bent(problem.size());
  problem.hessian_product(zero, heading, bent);
  const LinearSolve seen = solve_with_hessian(problem, zero, diagonal, problem.held, bent, 1e-12, 0);
  step_from(flat.direction, heading, -1, seen.solution);
  for (std::size_t j = 0; j < problem.size(); ++j) {
    const double part = std::abs(flat.direction[j]) * std::sqrt(diagonal.curvature(j));
    bent[j] = diagonal.curvature(j) > 0 && part < 1e-8 ? 0 : flat.direction[j];
  }
  mark_open(problem, bent, flat.open);
  return flat;
}

// A column far from zero brings the rounding of its stored values, though it is centred.
double negligible_margin(const StandardDesign& design, ConstSpan direction) {
  double size = max_abs(direction);
  for (std::size_t j = 0; j < direction.size(); ++j) size += 10 * std::abs(direction[j] * design.offset(j));
  return 1e-7 + 1e-13 * size;
}

enum class Finding { separates, fails, unmarked_some };

// Takes the mark off each row that the direction does not improve.
Finding test_direction(Problem& problem, ConstSpan direction, const Flags& earlier) {
  Likelihood& rows = problem.likelihood;
  const double negligible = negligible_margin(problem.design, direction);
  if (max_abs(direction) == 0) return Finding::fails;
  Vector counts(3);
  double &worsened = counts[0], &improved = counts[1], &unmarked = counts[2];
  for_each_margin(rows, direction, earlier, [&](std::size_t place, double margin) {
    if (!rows.separated[place]) {
      worsened += margin >= -negligible ? 0 : 1;
      return;
    }
    rows.separated[place] = margin > negligible;
    ++(rows.separated[place] ? improved : unmarked);
  });
  problem.design.ranks->sum(counts);
  if (worsened > 0 || improved == 0) return Finding::fails;
  return unmarked > 0 ? Finding::unmarked_some : Finding::separates;
}

// A direction that was found earlier outruns this one, and keeps its signs.
void note_runaway(Problem& problem, const FlatPart& flat) {
  Vector direction(problem.user_size());
  problem.to_user(flat.direction, direction);
  problem.runaway.resize(direction.size());
  for (std::size_t j = 0; j < direction.size(); ++j) {
    if (flat.open[j] && problem.runaway[j] == 0) problem.runaway[j] = std::copysign(infinity, direction[j]);
  }
}

bool row_is_separated(const Likelihood& rows, std::size_t row) {
  const auto first = rows.separated.begin() + static_cast<std::ptrdiff_t>(row * rows.outputs());
  return std::count(first, first + static_cast<std::ptrdiff_t>(rows.outputs()), true) > 0;
}

}  // namespace

bool separate(Problem& problem, ConstSpan theta, ConstSpan heading, double miss) {
  Likelihood& rows = problem.likelihood;
  const Flags earlier = rows.separated, held = problem.held;
  Finding finding = mark_fitted(problem, theta, miss, earlier) > 0 ? Finding::unmarked_some : Finding::fails;
  for (int round = 0; round < most_rounds && finding == Finding::unmarked_some; ++round) {
    const FlatPart flat = flat_part(problem, heading);
    finding = test_direction(problem, flat.direction, earlier);
    if (finding == Finding::separates) {
      note_runaway(problem, flat);
      return true;
    }
    problem.held = held;
  }
  rows.separated = earlier;
  return false;
}

FlatDirections flat_directions(Problem& problem, ConstSpan theta, double miss) {
  Likelihood& rows = problem.likelihood;
  const Flags earlier = rows.separated, held = problem.held;
  const double marks = mark_fitted(problem, theta, miss, earlier);
  FlatDirections flat;
  if (marks > 0 && Slots::of(problem).fit_in_memory()) {
    hold_flat_coefficients(problem, [&](std::size_t, ConstSpan direction) {
      const auto count = static_cast<double>(flat.directions.size() + 1);
      if (count * (marks + static_cast<double>(problem.size())) > most_margins) return;
      flat.directions.emplace_back(direction.begin(), direction.end());
    });
  }
  problem.held = held;
  Flags ignored = std::exchange(rows.separated, earlier);
  for (std::size_t place = 0; place < ignored.size(); ++place) {
    ignored[place] = !ignored[place] || (!earlier.empty() && earlier[place]);
  }
  flat.margins = Matrix(std::ranges::count(ignored, 0), flat.directions.size());
  for (std::size_t k = 0; k < flat.directions.size(); ++k) {
    const double negligible = negligible_margin(problem.design, flat.directions[k]);
    std::size_t row = 0;
    for_each_margin(rows, flat.directions[k], ignored, [&](std::size_t, double margin) {
      flat.margins(row++, k) = std::abs(margin) > negligible ? margin : 0;
    });
  }
  return flat;
}

Separation describe_separation(const Problem& problem) {
  const StandardDesign& design = problem.design;
  Vector counts(design.width());
  for (std::size_t row = 0; row < design.rows; ++row) {
    if (!row_is_separated(problem.likelihood, row)) continue;
    ++counts[0];
    design.for_each_entry({row, row + 1}, [&](std::size_t, std::size_t j, double x) {
      counts[j + 1] += x != -design.centre[j] ? 1 : 0;
    });
  }
  design.ranks->sum(counts);
  // As a normal prior on each coefficient, this has a variance of 5 to 50.
  const double l2 = std::pow(10.0, std::floor(std::log10(0.1 / problem.targets.rows)));
  Separation separation{.rows = static_cast<std::size_t>(counts[0]), .suggested_l2 = l2};
  for (std::size_t j = 0; j < design.columns; ++j) {
    bool runs = false;
    for (std::size_t index = j + 1; index < problem.size(); index += design.width()) {
      runs = runs || problem.runaway[problem.user_index(index)] != 0;
    }
    if (runs) separation.columns.push_back({j, static_cast<std::size_t>(counts[j + 1])});
  }
  return separation;
}

double uncounted_share(const Problem& problem) {
  const Likelihood& rows = problem.likelihood;
  double weight = 0;
  for (std::size_t row = 0; rows.outputs() == 1 && row < problem.design.rows; ++row) {
    if (rows.separated[row]) weight += rows.weight(row);
  }
  problem.design.ranks->sum({&weight, 1});
  return weight / problem.targets.weight;
}

}  // namespace thalweg::glm
