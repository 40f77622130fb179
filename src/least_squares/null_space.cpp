#include "least_squares/null_space.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/kernels/qr.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/krylov.hpp"

namespace thalweg::least_squares {
namespace {

// The most that ‖Az‖ may be where ‖Dz‖ is 1. A factor lets a run end further from zero.
double truly_null(const Preconditioner& preconditioner) {
  return preconditioner.factor != nullptr ? 1e-12 : 10 * rounding_level;
}

}  // namespace

bool NullSpace::shrink(Vector& z, double negligible, std::size_t most_steps) {
  Residual residual;
  system_.image(residual, z);
  const double enough = rounding_level * system_.scaled_norm(z);
  Krylov krylov(system_, preconditioner_, z, residual, enough);
  const bool finished =
      course_.run_aside(krylov, most_steps, [&] { return system_.scaled_norm(z) <= negligible; });
  spectrum_.include(krylov.spectrum());
  return finished;
}

// Returns how long Dz was once the known directions were out of it.
double NullSpace::orthonormalise(Vector& z) const {
  const Vector& lengths = system_.lengths();
  for (const Vector& known : directions_) {
    double shared = 0;
    for (std::size_t j = 0; j < z.size(); ++j) shared += (lengths[j] * known[j]) * (lengths[j] * z[j]);
    add_scaled(z, -shared, known);
  }
  const double length = system_.scaled_norm(z);
  if (length > 0) scale(z, 1 / length);
  return length;
}

NullSpace::Probe NullSpace::probe(Random& random, std::size_t most_steps) {
  Vector z = system_.lengths();
  for (double& value : z) value = value > 0 ? random.uniform(-2, 2) / value : 0;
  if (!shrink(z, vanished, most_steps)) return Probe::unfinished;
  const double length = orthonormalise(z);
  if (length <= vanished) return Probe::nothing_new;
  if (directions_.empty()) first_length_ = length;
  // What is left carries the rounding of a far longer vector. A second run cleans it, or shows that it was
  // nothing but that rounding.
  if (!shrink(z, vanished, most_steps)) return Probe::unfinished;
  if (orthonormalise(z) <= 0.1) return Probe::nothing_new;
  // A run also settles at a singular value that is only too small for it to resolve.
  Residual image;
  system_.image(image, z);
  if (image.norm > truly_null(preconditioner_)) {
    spectrum_.include({0, image.norm / (preconditioner_.uniform() ? system_.longest() * norm(z) : 1)});
  }
  directions_.push_back(std::move(z));
  return Probe::new_direction;
}

// A probe starts with a mean square of 4/3 in each direction, and keeps its parts in the null ones.
double NullSpace::expected_size() const {
  const BandCholesky* factor = preconditioner_.factor;
  return factor != nullptr ? static_cast<double>(factor->replaced_pivots())
                           : 0.75 * first_length_ * first_length_;
}

double NullSpace::remove_from(Span x) const {
  const Vector& lengths = system_.lengths();
  for (std::size_t j = 0; j < x.size(); ++j)
    if (lengths[j] == 0) x[j] = 0;
  if (directions_.empty()) return 0;

  // Entries that are mere rounding go, or they would couple columns of very different units.
  const double noise = 2 * rounding_level * spectrum_.condition() * preconditioner_.amplification;
  Matrix basis(x.size(), size());
  double shortest_involved = infinity;
  for (std::size_t j = 0; j < x.size(); ++j) {
    const auto matters = [&](const Vector& direction) { return std::abs(lengths[j] * direction[j]) > noise; };
    if (std::ranges::none_of(directions_, matters)) continue;
    shortest_involved = std::min(shortest_involved, lengths[j]);
    for (std::size_t k = 0; k < size(); ++k) basis(j, k) = system_.longest() * directions_[k][j];
  }
  const PivotedQr qr(std::as_const(basis).view());
  if (qr.rank() < size()) return infinity;
  const Vector weights = qr.solve(x);
  for (std::size_t j = 0; j < x.size(); ++j) x[j] -= dot(basis.row(j), weights);

  const double inverse_norm = std::sqrt(max_abs(qr.inverse_gram().values()));
  const double tilt = noise * system_.longest() / shortest_involved * inverse_norm;
  const double slip = noise * system_.longest() * norm(weights);
  return std::max(tilt, system_.relative_error(slip / shortest_involved, slip, x));
}

}  // namespace thalweg::least_squares
