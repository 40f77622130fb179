#include <Eigen/Eigenvalues>

#include <thalweg/kernels/symmetric.hpp>

namespace thalweg {

Eigenpairs eigenpairs(const Matrix& symmetric) {
  const std::size_t size = symmetric.rows();
  Eigenpairs pairs{Vector(size), Matrix(size, size)};
  if (size == 0) return pairs;
  // Eigen is column-major, so it sees each matrix transposed.
  const auto n = static_cast<Eigen::Index>(size);
  const Eigen::MatrixXd lower =
      Eigen::Map<const Eigen::MatrixXd>(symmetric.values().data(), n, n).transpose();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(lower);
  std::copy_n(solver.eigenvalues().data(), size, pairs.values.begin());
  std::copy_n(solver.eigenvectors().data(), size * size, pairs.vectors.values().begin());
  return pairs;
}

}  // namespace thalweg
