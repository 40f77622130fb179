// The 35 problems behind a C interface, so that SciPy calls the same compiled objectives as the others.
#include <algorithm>

#include "../tests/support/mgh_problems.hpp"

namespace {

const auto problems = thalweg::testing::mgh_problems();
thalweg::Objective objective;
const thalweg::testing::MghProblem* chosen = nullptr;

}  // namespace

extern "C" {

/// Returns the number of parameters.
std::size_t choose(std::size_t index, double* start) {
  chosen = &problems.at(index);
  objective = chosen->objective();
  std::ranges::copy(chosen->start, start);
  return chosen->start.size();
}

double evaluate(const double* x, double* gradient) {
  return objective.loss_and_gradient({x, chosen->start.size()}, {gradient, chosen->start.size()});
}

bool is_minimum(double loss) { return chosen->is_minimum(loss); }
}
