#include "descent/rules/lbfgs.hpp"

#include <thalweg/descent/lbfgs_memory.hpp>

#include "descent/rules/compact_history.hpp"
#include "descent/search_stepper.hpp"

namespace thalweg {
namespace {

// From here on, passes over the history cost more than the compact form's arithmetic on small matrices.
constexpr std::size_t compact_from = 256;

void multiply_by(Span values, const Vector& units, std::size_t first = 0) {
  if (units.empty()) return;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] *= units[first + i];
}

void divide_by(Span values, const Vector& units, std::size_t first = 0) {
  if (units.empty()) return;
  for (std::size_t i = 0; i < values.size(); ++i) values[i] /= units[first + i];
}

class TwoLoopLbfgs final : public SearchStepper {
 public:
  TwoLoopLbfgs(Sampler& sampler, const Sample& from, Vector units)
      : SearchStepper(sampler, from),
        units_(std::move(units)),
        memory_(from.size()),
        move_(from.size()),
        change_(move_) {}

 private:
  double aim() override {
    for (std::size_t i = 0; i < direction_.size(); ++i) direction_[i] = -here_.gradient[i];
    multiply_by(direction_, units_);
    memory_.apply(direction_);
    multiply_by(direction_, units_);
    return memory_.empty() ? 0 : 1;
  }

  void learn() override {
    last_pair(0, move_, change_);
    divide_by(move_, units_);
    multiply_by(change_, units_);
    memory_.remember(move_, change_);
  }

  Vector units_;
  LbfgsMemory memory_;
  Vector move_;
  Vector change_;
};

class CompactLbfgs final : public SearchStepper {
 public:
  CompactLbfgs(Sampler& sampler, const Sample& from, Vector units, std::size_t pairs)
      : SearchStepper(sampler, from), units_(std::move(units)), history_(from.size(), pairs) {}

 private:
  double aim() override {
    history_.combine(
        direction_, [&](std::size_t first, Span block) { scaled_gradient(first, block); },
        [&](std::size_t first, Span block) { multiply_by(block, units_, first); });
    return history_.empty() ? 0 : 1;
  }

  void learn() override {
    history_.remember([&](std::size_t first, Span move, Span change, Span gradient) {
      last_pair(first, move, change);
      divide_by(move, units_, first);
      multiply_by(change, units_, first);
      scaled_gradient(first, gradient);
    });
  }

  void scaled_gradient(std::size_t first, Span block) const {
    copy(block, ConstSpan(here_.gradient).subspan(first, block.size()));
    multiply_by(block, units_, first);
  }

  Vector units_;
  CompactHistory history_;
};

}  // namespace

std::unique_ptr<SampleStepper> make_lbfgs(Sampler& sampler, const Sample& from, Vector units,
                                          std::size_t pairs) {
  if (from.size() < compact_from) return std::make_unique<TwoLoopLbfgs>(sampler, from, std::move(units));
  return std::make_unique<CompactLbfgs>(sampler, from, std::move(units), pairs);
}

}  // namespace thalweg
