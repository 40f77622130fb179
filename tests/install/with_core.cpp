// Fits the line through (0, 1), (1, 3) and (2, 5) with the optimiser alone.
#include <cmath>
#include <cstdio>

#include <thalweg/thalweg.hpp>

int main() {
  const Eigen::Vector3d x(0, 1, 2), y(1, 3, 5);
  const auto squares = [&](const auto& line, auto& gradient) {
    const Eigen::Vector3d errors = (line[0] * x - y).array() + line[1];
    gradient << 2 * errors.dot(x), 2 * errors.sum();
    return errors.squaredNorm();
  };
  const thalweg::Result fit = thalweg::minimize(squares, Eigen::Vector2d(0, 0));
  std::printf("slope %g, intercept %g\n", fit.parameters[0], fit.parameters[1]);
  return fit.outcome == thalweg::Outcome::converged && std::abs(fit.parameters[0] - 2) < 1e-6 ? 0 : 1;
}
