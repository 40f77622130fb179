#include "pde/form.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <thalweg/base/random.hpp>
#include <thalweg/kernels/elementary.hpp>
#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::pde {
namespace {

using Columns = std::array<Row, most_coordinates>;

constexpr double full_turn = 2 * std::numbers::pi;

BatchEvaluator evaluator_of(const Problem& problem, Formula formula, const Orders& orders) {
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    for (int k = 0; k < orders[axis]; ++k) formula = formula.derivative(problem.domain[axis].name);
  }
  return {formula, {.scalars = names_of(problem.constants), .columns = problem.coordinate_names()}};
}

Row values_at(BatchEvaluator& evaluator, ConstSpan constants, const Columns& points, std::size_t axes) {
  const std::array<ConstSpan, most_coordinates> columns{points[0], points[1], points[2], points[3]};
  Row values;
  evaluator.values({constants, std::span(columns).first(axes)}, values);
  return values;
}

double end_of(const Coordinate& range, bool high) { return high ? range.high : range.low; }

// The values of a formula at scattered points of a face, and on each of its edges.
struct Probes {
  Probes(const Problem& problem, const Face& face, const Formula& formula) {
    BatchEvaluator evaluator = evaluator_of(problem, formula, {});
    Random random(1);
    Columns scattered{};
    for (std::size_t k = 0; k < problem.domain.size(); ++k) {
      for (double& value : scattered[k])
        value = random.uniform(problem.domain[k].low, problem.domain[k].high);
    }
    for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
      for (const bool high : {false, true}) {
        if (axis == face.axis && high != face.high) continue;
        Columns points = scattered;
        points[axis].fill(end_of(problem.domain[axis], high));
        points[face.axis].fill(end_of(problem.domain[face.axis], face.high));
        at[axis][high] = values_at(evaluator, values_of(problem.constants), points, problem.domain.size());
      }
    }
    size = max_abs(at[face.axis][face.high]);
  }

  std::array<std::array<Row, 2>, most_coordinates> at{};  ///< By axis, and by its end.
  double size;
};

bool agree(Row a, const Row& b, double size) {
  size = std::max(size, max_abs(a));
  add_scaled(a, -1, b);
  return max_abs(a) <= 1e-12 * size;
}

bool is_regular(const Problem& problem, const Face& face, const Probes& values, int most_order) {
  if (!face.value.is_smooth() || !std::isfinite(values.size)) return false;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    const Coordinate& range = problem.domain[axis];
    Formula derivative = face.value;
    for (int order = 0; axis != face.axis && order <= most_order; ++order) {
      if (order > 0) derivative = derivative.derivative(range.name);
      const auto [low, high] = (order > 0 ? Probes(problem, face, derivative) : values).at[axis];
      if (!all_finite(low) || !all_finite(high)) return false;
      if (range.periodic && !agree(low, high, values.size * std::pow(100 / range.length(), order)))
        return false;
    }
  }
  return true;
}

bool can_join(const Face& a, const Probes& of_a, const Face& b, const Probes& of_b) {
  if (a.unknown != b.unknown) return true;
  if (a.axis == b.axis) return a.high != b.high;
  return agree(of_a.at[b.axis][b.high], of_b.at[a.axis][a.high], std::max(of_a.size, of_b.size));
}

std::optional<Face> face_of(const Problem& problem, const Constraint& constraint) {
  const auto is_set = [](const std::optional<double>& value) { return value.has_value(); };
  if (!constraint.value || std::ranges::count_if(constraint.fixed, is_set) != 1) return {};
  const std::size_t axis = std::ranges::find_if(constraint.fixed, is_set) - constraint.fixed.begin();
  const Coordinate& range = problem.domain[axis];
  const bool high = constraint.fixed[axis] == range.high;
  if (range.periodic || (!high && constraint.fixed[axis] != range.low)) return {};
  return Face{constraint.derivatives.front().unknown, axis, high, *constraint.value, constraint.source};
}

// values <- values * a derivative of c₀ + c₁s + c₂s², where s runs from 0 to 1 over the range.
void multiply_by(Span values, std::array<double, 3> c, int order, const Coordinate& range, const Row& x) {
  const double per_length = 1 / range.length();
  for (int k = 0; k < order; ++k) c = {c[1] * per_length, 2 * c[2] * per_length, 0};
  for (std::size_t i = 0; i < block_points; ++i) {
    const double s = (x[i] - range.low) * per_length;
    values[i] *= c[0] + s * (c[1] + s * c[2]);
  }
}

}  // namespace

std::vector<Face> take_faces(const Problem& problem, std::vector<Constraint>& constraints, int most_order) {
  std::vector<Face> faces;
  std::vector<Probes> probed;
  const auto take = [&](const Constraint& constraint) {
    const std::optional<Face> face = face_of(problem, constraint);
    if (!face) return false;
    const Probes values(problem, *face, face->value);
    for (std::size_t k = 0; k < faces.size(); ++k) {
      if (!can_join(faces[k], probed[k], *face, values)) return false;
    }
    if (!is_regular(problem, *face, values, most_order)) return false;
    faces.push_back(*face);
    probed.push_back(values);
    return true;
  };
  std::vector<Constraint> others;
  for (Constraint& constraint : constraints) {
    if (!take(constraint)) others.push_back(std::move(constraint));
  }
  constraints = std::move(others);
  return faces;
}

std::size_t input_count(const Problem& problem) {
  return problem.domain.size() + std::ranges::count(problem.domain, true, &Coordinate::periodic);
}

Vector inputs_at(const Problem& problem, const Point& point) {
  Vector inputs;
  for (std::size_t axis = 0; axis < problem.domain.size(); ++axis) {
    const Coordinate& range = problem.domain[axis];
    const double share = (point[axis] - range.low) / range.length();
    inputs.push_back(range.periodic ? std::cos(full_turn * share) : 2 * share - 1);
    if (range.periodic) inputs.push_back(std::sin(full_turn * share));
  }
  return inputs;
}

Form::Form(const Problem& problem, const std::vector<Face>& faces, const JetBasis& basis)
    : problem_(&problem), faces_(&faces), basis_(&basis), constants_(values_of(problem.constants)) {
  // By inclusion and exclusion: each face, less each edge where two meet, plus each corner of three, ...
  for (std::size_t index = 0; index < faces.size(); ++index) {
    const Face& face = faces[index];
    for (const Orders& orders : basis.channels)
      derivatives_.push_back(evaluator_of(problem, face.value, orders));
    const std::size_t earlier = patches_.size();
    for (std::size_t k = 0; k <= earlier; ++k) {
      Patch patch = k < earlier ? patches_[k] : Patch{.source = index};
      if (faces[patch.source].unknown != face.unknown || patch.faces[face.axis] != nullptr) continue;
      patch.faces[face.axis] = &face;
      patch.sign = -patch.sign;
      patches_.push_back(patch);
    }
  }
}

bool Form::has_face(std::size_t unknown, std::size_t axis, bool high) const {
  return std::ranges::any_of(*faces_, [&](const Face& face) {
    return face.unknown == unknown && face.axis == axis && face.high == high;
  });
}

void Form::fill_inputs(Block& block) const {
  std::size_t input = 0;
  for (std::size_t axis = 0; axis < problem_->domain.size(); ++axis) {
    const Coordinate& range = problem_->domain[axis];
    const double frequency = full_turn / range.length();
    for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
      const int order = basis_->channels[channel][axis];
      if (order != total(basis_->channels[channel])) continue;
      const Span first = block.inputs.at(channel, input);
      if (!range.periodic) {
        std::ranges::fill(first, 1);
        multiply_by(first, {-1, 2, 0}, order, range, block.coordinates[axis]);
        continue;
      }
      // Each derivative moves the phase on by a quarter turn.
      for (std::size_t i = 0; i < block_points; ++i) {
        first[i] = frequency * (block.coordinates[axis][i] - range.low) + order * full_turn / 4;
      }
      apply(Elementary::sin, block.inputs.at(channel, input + 1), first);
      apply(Elementary::cos, first, first);
      scale(block.inputs.at(channel, input, 2), std::pow(frequency, order));
    }
    input += range.periodic ? 2 : 1;
  }
  std::ranges::fill(block.inputs.at(0, input), 1);
}

void Form::fill_envelope(Block& block, std::size_t unknown) const {
  // By the faces of an axis: neither, the low one, the high one, both.
  constexpr std::array<std::array<double, 3>, 4> factors{{{1, 0, 0}, {0, 1, 0}, {1, -1, 0}, {0, 4, -4}}};
  for (std::size_t channel = 0; channel < basis_->size(); ++channel) {
    const Span values = block.envelope.at(channel, unknown);
    std::ranges::fill(values, 1);
    for (std::size_t axis = 0; axis < problem_->domain.size(); ++axis) {
      const std::size_t kind =
          (has_face(unknown, axis, false) ? 1 : 0) + (has_face(unknown, axis, true) ? 2 : 0);
      multiply_by(values, factors[kind], basis_->channels[channel][axis], problem_->domain[axis],
                  block.coordinates[axis]);
    }
  }
}

void Form::add_patch(Block& block, const Patch& patch, std::size_t channel) {
  const std::size_t axes = problem_->domain.size();
  const Orders& orders = basis_->channels[channel];
  Orders along = orders;
  Columns points = block.coordinates;
  for (const Face* face : patch.faces) {
    if (face == nullptr) continue;
    along[face->axis] = 0;
    points[face->axis].fill(end_of(problem_->domain[face->axis], face->high));
  }
  Row values = values_at(derivatives_[patch.source * basis_->size() + basis_->channel_of(along)], constants_,
                         points, axes);
  for (const Face* face : patch.faces) {
    if (face == nullptr) continue;
    using Blend = std::array<double, 3>;
    const Blend fading = face->high ? Blend{0, 1, 0} : Blend{1, -1, 0};
    multiply_by(values, has_face(face->unknown, face->axis, !face->high) ? fading : Blend{1, 0, 0},
                orders[face->axis], problem_->domain[face->axis], block.coordinates[face->axis]);
  }
  add_scaled(block.base.at(channel, (*faces_)[patch.source].unknown), patch.sign, values);
}

void Form::prepare(Block& block) {
  const std::size_t unknowns = problem_->unknowns.size();
  block.inputs = Jets(basis_->size(), input_count(*problem_) + 1);
  block.base = Jets(basis_->size(), unknowns);
  block.envelope = Jets(basis_->size(), unknowns);
  fill_inputs(block);
  for (std::size_t unknown = 0; unknown < unknowns; ++unknown) fill_envelope(block, unknown);
  for (const Patch& patch : patches_) {
    for (std::size_t channel = 0; channel < basis_->size(); ++channel) add_patch(block, patch, channel);
  }
}

}  // namespace thalweg::pde
