#include "models/glm/block_kernel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "models/glm/loss_kernel.cpp"
#include <hwy/foreach_target.h>  // Must come before highway.h.
#include <hwy/highway.h>

#include "kernels/elementary-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace thalweg::glm::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace elementary = thalweg::HWY_NAMESPACE::elementary;
using Doubles = hn::CappedTag<double, row_granule>;
using Pack = hn::Vec<Doubles>;
constexpr Doubles d;

// Of rows with a weight of 1.
struct Terms {
  Pack loss, slope, curvature;
};

HWY_INLINE Terms linear(Pack score, Pack target) {
  const Pack residual = hn::Sub(score, target);
  return {hn::Mul(residual, residual), hn::Add(residual, residual), hn::Set(d, 2)};
}

// With t = score − log y, half of the deviance is y (eᵗ − 1 − t). Huge counts need its series.
HWY_INLINE Terms poisson(Pack score, Pack target) {
  const auto counted = hn::Gt(target, hn::Zero(d));
  const Pack mean = elementary::exp(d, score), slope = hn::Sub(mean, target);
  const Pack t = hn::Sub(score, hn::Log(d, hn::IfThenElse(counted, target, hn::Set(d, 1))));
  Pack series = hn::Set(d, 1.0 / 5040);
  for (const double factorial : {720, 120, 24, 6, 2})
    series = hn::MulAdd(series, t, hn::Set(d, 1 / factorial));
  const auto close = hn::And(counted, hn::Lt(hn::Abs(t), hn::Set(d, 0.02)));
  const Pack loss =
      hn::IfThenElse(close, hn::Mul(hn::Mul(series, target), hn::Mul(t, t)), hn::NegMulAdd(target, t, slope));
  return {loss, slope, mean};
}

HWY_INLINE Tally tally(Pack loss, Pack correct) {
  return {hn::GetLane(hn::SumOfLanes(d, loss)), hn::GetLane(hn::SumOfLanes(d, correct))};
}

// A row of no weight must add nothing, even where its score would overflow.
HWY_INLINE Pack weighed_score(const double* score, Pack weight) {
  return hn::IfThenElseZero(hn::Gt(weight, hn::Zero(d)), hn::LoadU(d, score));
}

template <Terms (*family)(Pack, Pack)>
Tally quantity(const RowTerms& rows) {
  Pack loss = hn::Zero(d);
  for (std::size_t i = 0; i < rows.rows; i += hn::Lanes(d)) {
    const Pack weight = hn::LoadU(d, rows.weights + i);
    const Terms terms = family(weighed_score(rows.scores + i, weight), hn::LoadU(d, rows.targets + i));
    loss = hn::MulAdd(weight, terms.loss, loss);
    hn::StoreU(hn::Mul(weight, terms.slope), d, rows.scores + i);
    hn::StoreU(hn::Mul(weight, terms.curvature), d, rows.curvatures + i);
  }
  return tally(loss, hn::Zero(d));
}

// Written in the odds exp(−|score|), so that the terms of a well-fitted row keep their digits. Rows of one
// weight share a logarithm: Σ log(1 + odds) = log(1 + excess), where 1 + excess is the product.
Tally logistic(const RowTerms& rows) {
  const Pack zero = hn::Zero(d), one = hn::Set(d, 1);
  Pack loss = zero, correct = zero, excess = zero, shared_weight = hn::LoadU(d, rows.weights);
  for (std::size_t i = 0; i < rows.rows; i += hn::Lanes(d)) {
    const Pack weight = hn::LoadU(d, rows.weights + i), score = weighed_score(rows.scores + i, weight);
    if (!hn::AllTrue(d, hn::Eq(weight, shared_weight))) {
      loss = hn::MulAdd(shared_weight, elementary::log1p(d, excess), loss);
      excess = zero;
      shared_weight = weight;
    }
    const auto positive = hn::Gt(hn::LoadU(d, rows.targets + i), zero);
    const auto wrong = hn::Xor(positive, hn::Gt(score, zero));
    const Pack odds = elementary::exp(d, hn::Neg(hn::Abs(score)));
    const Pack likelier = hn::Div(weight, hn::Add(one, odds)), rarer = hn::Mul(odds, likelier);
    const Pack miss = hn::IfThenElse(wrong, likelier, rarer);
    excess = hn::MulAdd(excess, hn::Add(one, odds), odds);
    loss = hn::MulAdd(weight, hn::IfThenElseZero(wrong, hn::Abs(score)), loss);
    correct = hn::Add(correct, hn::IfThenZeroElse(wrong, weight));
    hn::StoreU(hn::IfThenElse(positive, hn::Neg(miss), miss), d, rows.scores + i);
    hn::StoreU(hn::Div(rarer, hn::Add(one, odds)), d, rows.curvatures + i);
  }
  return tally(hn::MulAdd(shared_weight, elementary::log1p(d, excess), loss), correct);
}

// The odds are against the likeliest class. Summing the others apart keeps the digits of a well-fitted row.
Tally softmax(const RowTerms& rows) {
  Pack loss = hn::Zero(d), correct = hn::Zero(d);
  for (std::size_t i = 0; i < rows.rows; i += hn::Lanes(d)) {
    const Pack weight = hn::LoadU(d, rows.weights + i), target = hn::LoadU(d, rows.targets + i);
    const auto label = [](std::size_t k) HWY_ATTR { return hn::Set(d, static_cast<double>(k)); };
    Pack top = hn::Set(d, -infinity), likeliest = hn::Zero(d), own = hn::Zero(d);
    for (std::size_t k = 0, at = i; k < rows.outputs; ++k, at += rows.stride) {
      const Pack score = weighed_score(rows.scores + at, weight);
      likeliest = hn::IfThenElse(hn::Gt(score, top), label(k), likeliest);
      own = hn::IfThenElse(hn::Eq(target, label(k)), score, own);
      top = hn::Max(top, score);
    }
    Pack others = hn::Zero(d);
    for (std::size_t k = 0, at = i; k < rows.outputs; ++k, at += rows.stride) {
      const Pack odds = elementary::exp(d, hn::Sub(weighed_score(rows.scores + at, weight), top));
      hn::StoreU(odds, d, rows.curvatures + at);
      others = hn::Add(others, hn::IfThenZeroElse(hn::Eq(likeliest, label(k)), odds));
    }
    const Pack one = hn::Set(d, 1), share = hn::Div(one, hn::Add(one, others));
    const auto right = hn::Eq(likeliest, target);
    for (std::size_t k = 0, at = i; k < rows.outputs; ++k, at += rows.stride) {
      const Pack probability = hn::Mul(hn::LoadU(d, rows.curvatures + at), share);
      const Pack own_slope =
          hn::IfThenElse(right, hn::Neg(hn::Mul(others, share)), hn::Sub(probability, one));
      const Pack slope = hn::IfThenElse(hn::Eq(target, label(k)), own_slope, probability);
      hn::StoreU(probability, d, rows.curvatures + at);
      hn::StoreU(hn::Mul(weight, slope), d, rows.scores + at);
    }
    loss = hn::MulAdd(weight, hn::Add(hn::Sub(top, own), elementary::log1p(d, others)), loss);
    correct = hn::Add(correct, hn::IfThenElseZero(right, weight));
  }
  return tally(loss, correct);
}

}  // namespace

Tally family_losses(Family family, const RowTerms& rows) {
  if (family == Family::linear) return quantity<linear>(rows);
  if (family == Family::poisson) return quantity<poisson>(rows);
  return rows.outputs == 1 ? logistic(rows) : softmax(rows);
}

}  // namespace thalweg::glm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::glm {

HWY_EXPORT(family_losses);

Tally row_losses(Family family, const RowTerms& terms) {
  return HWY_DYNAMIC_DISPATCH(family_losses)(family, terms);
}

}  // namespace thalweg::glm
#endif
