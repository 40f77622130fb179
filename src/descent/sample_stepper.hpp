#pragma once
#include <memory>

#include <thalweg/descent/options.hpp>
#include <thalweg/descent/stepper.hpp>

#include "descent/sampler.hpp"

namespace thalweg {

/// What the steppers for a loss and its gradient share.
class SampleStepper : public Stepper {
 public:
  SampleStepper(Sampler& sampler, const Sample& from) : sampler_(sampler), here_(from), there_(from) {}

  const Sample& here() const { return here_; }
  /// Makes the next step a move to this point, which a check has found.
  void jump_to(const Sample& point) {
    there_ = point;
    jumping_ = true;
  }

  /// Settle only at the level of rounding, as a check has failed before.
  void insist() { negligible_move_ = 0; }

  Move step() final {
    if (!std::exchange(jumping_, false)) return advance();
    accept();
    return Move::moved;
  }
  ConstSpan point() const final { return here_.x; }
  double loss() const final { return sampler_.has_loss() ? here_.loss : not_a_number; }
  ConstSpan gradient() const final { return here_.gradient; }
  double gradient_norm() const final { return norm(here_.gradient); }
  std::size_t evaluations() const final { return sampler_.evaluations(); }
  bool finite() const final { return here_.finite(); }

 protected:
  virtual Move advance() = 0;

  /// The trial point becomes the current one, and `there_` the previous.
  void accept() { std::swap(here_, there_); }

  /// Whether the last move was under `share` of both the size of each parameter and the way that it has come.
  bool barely_moved(double share) const {
    const Vector& start = sampler_.start().x;
    for (std::size_t i = 0; i < start.size(); ++i) {
      const double size = sampler_.size(i, here_.x[i]), move = std::abs(here_.x[i] - there_.x[i]);
      if (move > share * std::min(size, std::abs(here_.x[i] - start[i])) && move > 4 * epsilon * size)
        return false;
    }
    return true;
  }

  Sampler& sampler_;
  Sample here_;
  Sample there_;
  double negligible_move_ = 3e-9;

 private:
  bool jumping_ = false;
};

/// The stepper of a named method. Borrows the sampler and the options.
std::unique_ptr<SampleStepper> make_stepper(Sampler& sampler, const Sample& from, const Options& options);

}  // namespace thalweg
