#pragma once
#include <thalweg/base/matrix.hpp>

// Dense matrix products. The operands may have any strides, so `a.transposed()` costs nothing to ask for.
// The output must not overlap them. Each thread keeps one scratch block, so only its first call allocates.
namespace thalweg {

/// What becomes of the values that an output already holds.
enum class Write { overwrite, add, subtract };

/// out <- a * b, on the calling thread.
void product(MatrixView<double> out, MatrixView<const double> a, MatrixView<const double> b,
             Write write = Write::overwrite);
void product(MatrixView<float> out, MatrixView<const float> a, MatrixView<const float> b,
             Write write = Write::overwrite);

/// The lower triangle of out <- aᵀ a, in half the work of `product`, on the calling thread. The entries above
/// the diagonal are left as they are.
void gram(MatrixView<double> out, MatrixView<const double> a, Write write = Write::overwrite);
void gram(MatrixView<float> out, MatrixView<const float> a, Write write = Write::overwrite);

/// The same on as many threads as pay, which share out the output.
/// For a small output and very many rows, it is faster to give each thread its own rows and its own sum.
void parallel_product(MatrixView<double> out, MatrixView<const double> a, MatrixView<const double> b,
                      Write write = Write::overwrite);
void parallel_product(MatrixView<float> out, MatrixView<const float> a, MatrixView<const float> b,
                      Write write = Write::overwrite);
void parallel_gram(MatrixView<double> out, MatrixView<const double> a, Write write = Write::overwrite);

}  // namespace thalweg
