#pragma once
#include <cstddef>
#include <variant>

#include <thalweg/base/matrix.hpp>
#include <thalweg/models/glm.hpp>

// The hot loops over one block of rows. The block stays in the cache between them, so a pass over the
// data reads memory once.
namespace thalweg::glm {

/// One of its strides is 1.
using DenseBlock = std::variant<MatrixView<const double>, MatrixView<const float>>;

/// scores[i] += Σⱼ (xᵢⱼ − centre[j]) · coefficients[j]
void add_scores(double* scores, const DenseBlock& x, const double* centre, const double* coefficients);

/// sums[j] += Σᵢ (xᵢⱼ − centre[j]) · slopes[i]
void add_rows(double* sums, const DenseBlock& x, const double* centre, const double* slopes);

/// sums[j] += Σᵢ ((xᵢⱼ − centre[j]) · factors[j])² · weights[i]
void add_squares(double* sums, const DenseBlock& x, const double* centre, const double* factors,
                 const double* weights);

/// outᵢⱼ = (xᵢⱼ − centre[j]) · column_factors[j] · row_factors[i]. `out` is in the same order as `x`.
void rescale(MatrixView<double> out, const DenseBlock& x, const double* centre, const double* column_factors,
             const double* row_factors);
void rescale(MatrixView<float> out, const DenseBlock& x, const double* centre, const double* column_factors,
             const double* row_factors);

/// The rows of a block are padded to a multiple of this, with weights of zero.
inline constexpr std::size_t row_granule = 8;

/// Each output has its own run of `stride` scores and curvatures.
struct RowTerms {
  std::size_t rows = 0;
  std::size_t outputs = 1;
  std::size_t stride = 0;
  const double* targets = nullptr;
  const double* weights = nullptr;
  double* scores = nullptr;      ///< Replaced by the weighted loss's first derivative with respect to each.
  double* curvatures = nullptr;  ///< Its second derivative; with several outputs, the probabilities instead.
};

/// Weighted sums over rows.
struct Tally {
  double loss = 0;  ///< Of a Poisson model, half of the deviance.
  double correct = 0;
};

Tally row_losses(Family family, const RowTerms& terms);

}  // namespace thalweg::glm
