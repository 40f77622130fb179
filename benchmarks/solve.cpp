// Times thalweg::solve_least_squares beside Eigen's LeastSquaresConjugateGradient, for bench_solve.py.
//   solve_benchmark sparse FOLDER MOST_STEPS   reads starts, indices, values, b and the true x as raw arrays
//   solve_benchmark deblur SIDE MOST_STEPS
//   solve_benchmark read FILE.mtx
// Eigen is told beforehand how many steps it needs, so it pays for no stopping rule and no check.
#include <fmt/core.h>

#include <Eigen/IterativeLinearSolvers>
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <thalweg/base/random.hpp>
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/io/matrix_market.hpp>
#include <thalweg/least_squares/solve.hpp>

namespace {

using Eigen::Index;
using Eigen::VectorXd;
using thalweg::ConstSpan;
using thalweg::Span;

constexpr double l2_times_rows = 1e-3;

// A Gaussian blur with zeros beyond the edge, which is its own transpose.
void blur(const double* in, double* out, Index side) {
  constexpr double weights[] = {1.0 / 16, 4.0 / 16, 6.0 / 16, 4.0 / 16, 1.0 / 16};
  VectorXd line = VectorXd::Zero(side + 4);
  for (Index i = 0; i < side; ++i) {
    line.setZero();
    for (Index k = std::max<Index>(0, 2 - i); k < std::min<Index>(5, side + 2 - i); ++k)
      line.segment(2, side) += weights[k] * VectorXd::Map(in + (i + k - 2) * side, side);
    VectorXd::Map(out + i * side, side) = weights[0] * (line.head(side) + line.tail(side)) +
                                          weights[1] * (line.segment(1, side) + line.segment(3, side)) +
                                          weights[2] * line.segment(2, side);
  }
}

// The blur stacked on the damping, as Eigen's iteration wants it.
struct Stacked {
  Index side;
  bool transposed = false;

  Index rows() const { return (transposed ? 1 : 2) * side * side; }
  Index cols() const { return (transposed ? 2 : 1) * side * side; }
  Stacked adjoint() const { return {side, !transposed}; }
};
struct StackedProduct;

}  // namespace

template <>
struct Eigen::internal::traits<StackedProduct> {
  using ReturnType = VectorXd;
};

namespace {

struct StackedProduct : Eigen::ReturnByValue<StackedProduct> {
  StackedProduct(Stacked matrix, const VectorXd& vector) : a(matrix), v(vector) {}
  Index rows() const { return a.rows(); }
  Index cols() const { return 1; }
  template <class Out>
  void evalTo(Out& out) const {  // NOLINT(readability-identifier-naming)
    const Index size = a.side * a.side;
    blur(v.data(), out.data(), a.side);
    if (a.transposed)
      out += std::sqrt(l2_times_rows) * v.tail(size);
    else
      out.tail(size) = std::sqrt(l2_times_rows) * v;
  }

  Stacked a;
  const VectorXd& v;
};

StackedProduct operator*(Stacked a, const VectorXd& v) { return {a, v}; }

// Eigen applies its preconditioner once a step, which is the chance to note the error.
template <class Inner>
struct Watched {
  VectorXd solve(const VectorXd& v) const {
    errors.push_back((x - truth).norm() / truth.norm());
    return inner.solve(v);
  }

  const Inner& inner;
  const VectorXd& x;
  const VectorXd& truth;
  mutable std::vector<double> errors;
};

template <class A, class Preconditioner>
void run_eigen(const A& a, const VectorXd& b, VectorXd& x, const Preconditioner& preconditioner,
               Index steps) {
  double tolerance = 0;
  x = VectorXd::Zero(a.cols());
  Eigen::internal::least_square_conjugate_gradient(a, b, x, preconditioner, steps, tolerance);
}

double best_seconds(thalweg::FunctionRef<void()> work) {
  double best = thalweg::infinity;
  const thalweg::Stopwatch total;
  for (int repeat = 0; repeat < 2 || (repeat < 20 && total.seconds() < 0.5); ++repeat) {
    const thalweg::Stopwatch clock;
    work();
    best = std::min(best, clock.seconds());
  }
  return best;
}

template <class A, class MakePreconditioner>
void race(const A& a, const VectorXd& b, const VectorXd& truth, Index most_steps,
          const MakePreconditioner& make_preconditioner, thalweg::FunctionRef<thalweg::Solution()> solve) {
  thalweg::Solution ours;
  const double seconds = best_seconds([&] { ours = solve(); });
  const double error = (VectorXd::Map(ours.parameters.data(), a.cols()) - truth).norm() / truth.norm();

  VectorXd x;
  const auto preconditioner = make_preconditioner();
  const Watched<decltype(preconditioner)> watched{preconditioner, x, truth};
  run_eigen(a, b, x, watched, most_steps);
  const auto steps_to = [&](double goal) {
    return std::ranges::find_if(watched.errors, [&](double e) { return e <= goal; }) - watched.errors.begin();
  };
  // Eigen is let off at twice our error, or ten times the best that it ever reaches.
  const Index steps = steps_to(std::max(2 * error, 10 * std::ranges::min(watched.errors)));
  const double eigen_seconds = best_seconds([&] { run_eigen(a, b, x, make_preconditioner(), steps); });
  fmt::print(
      R"({{"seconds": {}, "error": {}, "outcome": "{}", "method": "{}", "passes": {}, "eigen_seconds": {}, )"
      R"("eigen_error": {}, "eigen_steps": {}, "eigen_steps_to_1e-6": {}}})"
      "\n",
      seconds, error, name_of(ours.outcome), ours.method, ours.evaluations, eigen_seconds,
      watched.errors[steps], steps, steps_to(1e-6));
}

template <class T>
std::vector<T> read_array(const std::filesystem::path& path) {
  std::vector<T> values(std::filesystem::file_size(path) / sizeof(T));
  std::ifstream(path, std::ios::binary)
      .read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(values.size() * sizeof(T)));
  return values;
}

void sparse(const std::filesystem::path& folder, Index most_steps) {
  const auto b = read_array<double>(folder / "b"), x = read_array<double>(folder / "x");
  const thalweg::SparseMatrix a{b.size(), x.size(), read_array<std::int64_t>(folder / "starts"),
                                read_array<std::int32_t>(folder / "indices"),
                                read_array<double>(folder / "values")};
  const std::vector<int> starts(a.starts.begin(), a.starts.end());
  const auto rows = static_cast<Index>(a.rows), columns = static_cast<Index>(a.columns);
  using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const Eigen::Map<const Sparse> theirs(rows, columns, starts.back(), starts.data(), a.indices.data(),
                                        a.values.data());
  race(
      theirs, VectorXd::Map(b.data(), rows), VectorXd::Map(x.data(), columns), most_steps,
      [&] { return Eigen::LeastSquareDiagonalPreconditioner<double>(theirs); },
      [&] { return thalweg::solve_least_squares(a.view(), b); });
}

// A picture x = blur(z) is the damped solution for b = blur(x) + λ²z.
void deblur(Index side, Index most_steps) {
  const Index size = side * side;
  thalweg::Random random(1);
  const VectorXd z = VectorXd::NullaryExpr(size, [&] { return random.uniform(); });
  VectorXd x(size), b = VectorXd::Zero(2 * size);
  blur(z.data(), x.data(), side);
  blur(x.data(), b.data(), side);
  b.head(size) += l2_times_rows * z;
  const auto function = [&](ConstSpan in, Span out) { blur(in.data(), out.data(), side); };
  const auto count = static_cast<std::size_t>(size);
  const thalweg::LinearFunctions a{count, count, function, function};
  race(
      Stacked{side}, b, x, most_steps, [] { return Eigen::IdentityPreconditioner(); },
      [&] {
        return thalweg::solve_least_squares(a, {b.data(), count},
                                            {.l2 = l2_times_rows / static_cast<double>(size)});
      });
}

}  // namespace

int main(int count, char** words) {
  const std::string job = count > 2 ? words[1] : "";
  if (job == "read")
    fmt::print("{}\n", thalweg::read_matrix_market(words[2]).rows);
  else if (job == "deblur" && count == 4)
    deblur(std::stol(words[2]), std::stol(words[3]));
  else if (job == "sparse" && count == 4)
    sparse(words[2], std::stol(words[3]));
  else
    return 2;
}
