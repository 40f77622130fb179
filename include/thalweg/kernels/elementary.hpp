#pragma once
#include <span>

namespace thalweg {

enum class Elementary { exp, expm1, log, log1p, sqrt, sin, cos, tan, atan, sinh, cosh, tanh };

/// out[i] <- function(x[i]) with vector instructions, on the calling thread; `out` may be `x`. Results are
/// within a few units in the last place of libm's. NaN, infinities, overflow and arguments outside the
/// domain come out as they do from libm.
void apply(Elementary function, std::span<double> out, std::span<const double> x);

}  // namespace thalweg
