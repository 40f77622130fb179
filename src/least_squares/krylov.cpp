#include "least_squares/krylov.hpp"

#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

#include "least_squares/blocks.hpp"

namespace thalweg::least_squares {

Krylov::Krylov(System& system, const Preconditioner& preconditioner, Span x, Residual& residual,
               double enough, Kind kind)
    : system_(system),
      preconditioner_(preconditioner),
      x_(x),
      work_(residual),
      v_(x.size()),
      direction_(x.size()),
      enough_(enough),
      beta_(residual.norm / residual.unit),
      phi_bar_(-residual.norm),
      first_residual_(residual.norm) {
  if (kind == Kind::lsmr) cg_point_.assign(x.begin(), x.end());
  bidiagonal_.reserve(1024);
  if (beta_ == 0) return;
  // From zero and unscaled, rotations can stand in for the damping's rows, which spares a vector.
  if (preconditioner.uniform() && max_abs(work_.damping) == 0) {
    work_.damping.clear();
    rotated_damping_ = system.damping() * preconditioner.uniform_scale;
  }
  // `find_v` adds the damping's share itself.
  add_scaled(Span(work_.slope).first(work_.damping.size()), -system.damping(), work_.damping);
  find_v(beta_, 0);
  ahead_ = system.survey().looks_ahead && preconditioner.uniform() && work_.damping.empty();
  rho_bar_ = cg_gradient_ = least_gradient_ = alpha_;
  advance(0, 0, 0);
}

// Finds the next u and v, and returns β.
double Krylov::pass() {
  if (!ahead_) {
    const double beta = std::sqrt(system_.pass(work_.slope, -alpha_ / beta_, work_.rows) + damping_squares_);
    matrix_norm_ = std::max(matrix_norm_, std::hypot(alpha_, beta));
    if (beta > 0) find_v(beta, -beta / alpha_);
    return beta;
  }
  const double squared_scale = preconditioner_.uniform_scale * preconditioner_.uniform_scale;
  system_.count_pass();
  const double beta = std::sqrt(system_.matrix().pass_ahead(Span(work_.slope).first(v_.size()), multiple_,
                                                            -alpha_ / beta_, work_.rows, 1 / squared_scale));
  matrix_norm_ = std::max(matrix_norm_, std::hypot(alpha_, beta));
  if (beta > 0) find_v(beta, 0);
  multiple_ = squared_scale / beta / alpha_;
  return beta;
}

// α v <- L⁻¹S (Aᵀu) / β + keep (α v)
void Krylov::find_v(double beta, double keep) {
  const Preconditioner& p = preconditioner_;
  const Span slope = Span(work_.slope).first(v_.size());
  const auto scale_slope = [&](Range block) {
    if (!work_.damping.empty())
      add_scaled(slice(slope, block), system_.damping(), slice(work_.damping, block));
    if (p.uniform()) return;
    for (std::size_t j = block.begin; j < block.end; ++j) slope[j] *= p.scales[j];
  };
  if (p.factor != nullptr) {
    for_each_block(v_.size(), scale_slope);
    p.factor->forward(slope);
  }
  alpha_ = std::sqrt(sum_over_blocks(v_.size(), [&](Range block) {
    if (p.factor == nullptr) scale_slope(block);
    const Span v = slice(v_, block);
    scale(v, keep);
    add_scaled(v, p.uniform_scale / beta, slice(slope, block));
    return dot(v, v);
  }));
}

// Moves along the direction, turns it towards S L⁻ᵀv, and leaves that vector ready for the next pass.
void Krylov::advance(double length, double turn, double mean_weight) {
  const Preconditioner& p = preconditioner_;
  const Span next = Span(work_.slope).first(v_.size());
  const double normalise = alpha_ > 0 ? p.uniform_scale / alpha_ : 0;
  if (p.factor != nullptr) {
    copy(next, v_);
    p.factor->backward(next);
  }
  damping_squares_ = sum_over_blocks(v_.size(), [&](Range block) {
    const Span t = slice(next, block), x = slice(x_, block), direction = slice(direction_, block);
    if (p.factor == nullptr) copy(t, slice(v_, block));
    scale(t, normalise);
    if (!p.uniform())
      for (std::size_t j = block.begin; j < block.end; ++j) next[j] *= p.scales[j];
    if (cg_point_.empty()) {
      add_scaled(x, length, direction);
    } else {
      add_scaled(slice(cg_point_, block), length, direction);
      for (std::size_t j = block.begin; j < block.end; ++j) x_[j] += mean_weight * (cg_point_[j] - x_[j]);
    }
    step_from(direction, t, turn, direction);
    if (work_.damping.empty() || beta_ == 0) return 0.0;
    const Span u = slice(work_.damping, block);
    scale(u, -alpha_ / beta_);
    add_scaled(u, system_.damping(), t);
    return dot(u, u);
  });
}

// Going on would mistake rounding in the null space for a small singular value, and x would grow along it.
bool Krylov::settled() const {
  const double residual = residual_norm();
  return residual <= enough_ || least_gradient_ <= rounding_level * preconditioner_.amplification *
                                                       matrix_norm_ * (residual / first_residual_);
}

Move Krylov::step() {
  if (settled()) return Move::settled;
  const double beta = pass();
  if (!std::isfinite(alpha_ + beta)) return Move::overflowed;
  beta_ = beta;

  if (rotated_damping_ > 0) {
    const double diagonal = std::hypot(rho_bar_, rotated_damping_);
    rotated_residual_ = std::hypot(rotated_residual_, rotated_damping_ / diagonal * phi_bar_);
    phi_bar_ *= rho_bar_ / diagonal;
    rho_bar_ = diagonal;
  }
  // One rotation extends the QR factorisation of the bidiagonal matrix.
  const double rho = std::hypot(rho_bar_, beta);
  const double cosine = rho_bar_ / rho, sine = beta / rho;
  const double theta = sine * alpha_, phi = cosine * phi_bar_;
  rho_bar_ = -cosine * alpha_;
  phi_bar_ *= sine;
  bidiagonal_.insert(bidiagonal_.end(), {rho, theta});

  cg_gradient_ = std::abs(phi_bar_ / first_residual_ * rho_bar_);
  const double share = least_gradient_ / std::hypot(least_gradient_, cg_gradient_);
  least_gradient_ = share * cg_gradient_;
  if (!cg_point_.empty()) excess_ = (1 - share * share) * std::hypot(excess_, phi);
  advance(phi / rho, -theta / rho, share * share);
  return Move::moved;
}

double Krylov::loss() const { return system_.loss(residual_norm()); }

double Krylov::residual_norm() const { return std::hypot(phi_bar_, rotated_residual_, excess_); }

double Krylov::gradient_norm() const {
  if (preconditioner_.uniform()) {
    const double gradient = cg_point_.empty() ? cg_gradient_ : least_gradient_;
    return system_.gradient_factor() * gradient * first_residual_ / preconditioner_.uniform_scale;
  }
  return system_.gradient_norm(x_);
}

Spectrum Krylov::spectrum() const {
  return spectrum_of_bidiagonal(
      ConstSpan(bidiagonal_).first(bidiagonal_.size() - (bidiagonal_.empty() ? 0 : 1)));
}

}  // namespace thalweg::least_squares
