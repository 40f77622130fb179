#include "pde/jets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "pde/jets_kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::pde::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<double, 8>;
constexpr std::size_t lanes = hn::MaxLanes(Tag());
// Sums that are in flight together, to hide the latency of a multiply-add.
constexpr std::size_t group = 8;
static_assert(block_points % (group * lanes) == 0);

}  // namespace

void sum_terms(Span out, const JetSum& terms, const Jets& left, const Jets& right, std::size_t first_row,
               double sign) {
  const Tag d;
  for (std::size_t i = 0; i < out.size(); i += group * lanes) {
    hn::Vec<Tag> sums[group];
    for (auto& sum : sums) sum = hn::Zero(d);
    for (const JetTerm& term : terms) {
      const double* a = left.at(term.left, first_row).data() + i;
      const double* b = right.at(term.right, first_row).data() + i;
      const auto factor = hn::Set(d, sign * term.factor);
      for (std::size_t k = 0; k < group; ++k) {
        sums[k] =
            hn::MulAdd(hn::Mul(factor, hn::Load(d, a + k * lanes)), hn::Load(d, b + k * lanes), sums[k]);
      }
    }
    for (std::size_t k = 0; k < group; ++k) hn::StoreU(sums[k], d, &out[i + k * lanes]);
  }
}

void one_minus_square(Span out, ConstSpan x) {
  const Tag d;
  for (std::size_t i = 0; i < out.size(); i += lanes) {
    const auto value = hn::LoadU(d, &x[i]);
    hn::StoreU(hn::NegMulAdd(value, value, hn::Set(d, 1)), d, &out[i]);
  }
}

void weight_slopes(MatrixView<double> out, const Jets& inputs, const Jets& slopes, std::size_t units) {
  const Tag d;
  for (std::size_t input = 0; input < inputs.rows(); ++input) {
    for (std::size_t unit = 0; unit < units; ++unit) {
      double* row = &out(input * units + unit, 0);
      for (std::size_t i = 0; i < block_points; i += group * lanes) {
        hn::Vec<Tag> sums[group];
        for (auto& sum : sums) sum = hn::Zero(d);
        for (std::size_t channel = 0; channel < inputs.channels(); ++channel) {
          const double* a = inputs.at(channel, input).data() + i;
          const double* b = slopes.at(channel, unit).data() + i;
          for (std::size_t k = 0; k < group; ++k) {
            sums[k] = hn::MulAdd(hn::Load(d, a + k * lanes), hn::Load(d, b + k * lanes), sums[k]);
          }
        }
        for (std::size_t k = 0; k < group; ++k) hn::StoreU(sums[k], d, row + i + k * lanes);
      }
    }
  }
}

}  // namespace thalweg::pde::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::pde {

HWY_EXPORT(sum_terms);
HWY_EXPORT(one_minus_square);
HWY_EXPORT(weight_slopes);

void sum_terms(Span out, const JetSum& terms, const Jets& left, const Jets& right, std::size_t first_row,
               double sign) {
  HWY_DYNAMIC_DISPATCH(sum_terms)(out, terms, left, right, first_row, sign);
}

void one_minus_square(Span out, ConstSpan x) { HWY_DYNAMIC_DISPATCH(one_minus_square)(out, x); }

void weight_slopes(MatrixView<double> out, const Jets& inputs, const Jets& slopes, std::size_t units) {
  HWY_DYNAMIC_DISPATCH(weight_slopes)(out, inputs, slopes, units);
}

}  // namespace thalweg::pde
#endif
