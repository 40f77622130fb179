#pragma once
#include "least_squares/finding.hpp"

namespace thalweg::least_squares {

/// Infinite where the factor would take too much memory.
double qr_work(const System& system);

/// Overwrites x with the shortest solution, by rank-revealing QR.
Finding solve_by_qr(System& system, Span x, std::uint64_t seed);

}  // namespace thalweg::least_squares
