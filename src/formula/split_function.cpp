#include <algorithm>
#include <utility>

#include "formula/family_sum.hpp"
#include "formula/point_function.hpp"

namespace thalweg::formula {
namespace {

// f(x) = R(s(x), x) for the totals s of the families. So
//   ∇f = Rₓ + Σ Rₛ ∇s,   and   Hv = Ṙₓ + Σ (Ṙₛ ∇s + Rₛ ∇²s v),
// where a dot is the rate of change along v.
class SplitFunction final : public PointFunction {
 public:
  explicit SplitFunction(Split split)
      : places_(std::move(split.places)),
        rest_(whole_function(std::move(split.graph), split.root, split.inputs)),
        point_(split.inputs.size()),
        direction_(point_),
        slopes_(point_),
        rates_(point_) {
    sums_.reserve(split.families.size());
    for (Family& family : split.families) sums_.emplace_back(std::move(family));
  }

  double value(ConstSpan x) override {
    for (std::size_t k = 0; k < sums_.size(); ++k) point_[k] = sums_[k].value(x);
    gather(x, point_);
    return rest_->value(point_);
  }

  double value_and_gradient(ConstSpan x, Span gradient) override {
    for (std::size_t k = 0; k < sums_.size(); ++k) point_[k] = sums_[k].differentiate(x);
    gather(x, point_);
    const double value = rest_->value_and_gradient(point_, slopes_);
    pull_back(slopes_, gradient);
    return value;
  }

  void hessian_product(ConstSpan x, ConstSpan v, Span product) override {
    if (!std::ranges::equal(x, prepared_)) {
      for (FamilySum& sum : sums_) sum.prepare(x);
      prepared_.assign(x.begin(), x.end());
    }
    for (std::size_t k = 0; k < sums_.size(); ++k) {
      const FamilySum::Along along = sums_[k].differentiate_along(x, v);
      point_[k] = along.value;
      direction_[k] = along.rate;
    }
    gather(x, point_);
    gather(v, direction_);
    rest_->value_and_gradient(point_, slopes_);
    rest_->hessian_product(point_, direction_, rates_);
    pull_back(rates_, product);
    for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k].add_product(slopes_[k], product);
  }

 private:
  void gather(ConstSpan whole, Span of_rest) const {
    for (std::size_t k = 0; k < places_.size(); ++k) of_rest[sums_.size() + k] = whole[places_[k]];
  }

  void pull_back(ConstSpan of_rest, Span whole) const {
    std::ranges::fill(whole, 0);
    for (std::size_t k = 0; k < places_.size(); ++k) whole[places_[k]] = of_rest[sums_.size() + k];
    for (std::size_t k = 0; k < sums_.size(); ++k) sums_[k].add_gradient(of_rest[k], whole);
  }

  std::vector<FamilySum> sums_;
  std::vector<std::uint32_t> places_;
  std::unique_ptr<PointFunction> rest_;
  Vector point_, direction_, slopes_, rates_;  ///< Of the rest.
  Vector prepared_;
};

}  // namespace

std::unique_ptr<PointFunction> split_function(Split split) {
  return std::make_unique<SplitFunction>(std::move(split));
}

}  // namespace thalweg::formula
