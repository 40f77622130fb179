// Times one job of bench_long_formulas.py. Thalweg gets the text; the peers get compiled code with written
// derivatives.
#include <LBFGS.h>
#include <ceres/ceres.h>
#include <fmt/core.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include <thalweg/base/stopwatch.hpp>
#include <thalweg/minimize/formula_objective.hpp>
#include <thalweg/models/curve_fit.hpp>

namespace {

using nlohmann::json;
using thalweg::Vector;
using Written = double (*)(const double* x, double* gradient, std::size_t size);

double chain(const double* x, double* gradient, std::size_t size) {
  double loss = 0, from_before = 0;
  for (std::size_t i = 0; i + 1 < size; ++i) {
    const double across = x[i + 1] - x[i] * x[i], along = 1 - x[i];
    loss += 100 * across * across + along * along;
    gradient[i] = from_before - 400 * across * x[i] - 2 * along;
    from_before = 200 * across;
  }
  gradient[size - 1] = from_before;
  return loss;
}

double coupled(const double* x, double* gradient, std::size_t size) {
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += gradient[i] = std::exp(x[i]);
  for (std::size_t i = 0; i < size; ++i) gradient[i] /= sum;
  double loss = std::log(sum);
  for (std::size_t i = 0; i < size; ++i) {
    const std::size_t other = (7 * i + 1) % size;
    const double weight = static_cast<double>(1 + i % 100), miss = x[i] - std::sin(x[other]) / 2 - 1;
    loss += weight * miss * miss;
    gradient[i] += 2 * weight * miss;
    gradient[other] -= weight * miss * std::cos(x[other]);
  }
  return loss;
}

struct Job {
  explicit Job(const json& job)
      : kind(job["kind"]),
        formula(job["formula"]),
        names(job["names"].get<std::vector<std::string>>()),
        start(job["start"].get<Vector>()),
        x(job["x"].get<Vector>()),
        y(job["y"].get<Vector>()) {}

  Written written() const { return kind == "chain" ? chain : coupled; }

  std::string kind, formula;
  std::vector<std::string> names;
  Vector start, x, y;
};

Vector by_thalweg(const Job& job) {
  const thalweg::Options options{.names = job.names};
  if (job.x.empty())
    return minimize(objective_of(thalweg::Formula(job.formula), job.names), job.start, options).parameters;
  return fit_curve(thalweg::parse_equation(job.formula), {{"x", "y"}, {job.x, job.y}}, job.start, {options})
      .parameters;
}

Vector by_lbfgspp(const Job& job) {
  LBFGSpp::LBFGSParam<double> options;
  options.epsilon = 1e-5;
  options.epsilon_rel = 0;
  options.linesearch = LBFGSpp::LBFGS_LINESEARCH_BACKTRACKING_STRONG_WOLFE;
  Eigen::VectorXd x = Eigen::Map<const Eigen::VectorXd>(job.start.data(), std::ssize(job.start));
  auto function = [written = job.written()](const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    return written(point.data(), gradient.data(), point.size());
  };
  double loss = 0;
  LBFGSpp::LBFGSSolver<double, LBFGSpp::LineSearchNocedalWright>(options).minimize(function, x, loss);
  return {x.begin(), x.end()};
}

// A sum of a/(1 + ((x - m)/s)²), with the parameters in that order.
class Peaks final : public ceres::CostFunction {
 public:
  Peaks(const Job& job, std::size_t first, std::size_t count) : job_(job), first_(first) {
    set_num_residuals(static_cast<int>(std::min(count, job.x.size() - first)));
    mutable_parameter_block_sizes()->push_back(static_cast<int>(job.start.size()));
  }

  bool Evaluate(const double* const* blocks, double* residuals, double** jacobian) const override {  // NOLINT
    const std::size_t size = job_.start.size();
    for (int i = 0; i < num_residuals(); ++i) {
      residuals[i] = -job_.y[first_ + i];
      for (std::size_t j = 0; j < size; j += 3) {
        const double* p = blocks[0] + j;
        const double z = (job_.x[first_ + i] - p[1]) / p[2], shape = 1 / (1 + z * z);
        residuals[i] += p[0] * shape;
        if (jacobian == nullptr || jacobian[0] == nullptr) continue;
        double* slopes = jacobian[0] + i * size + j;
        slopes[0] = shape;
        slopes[1] = 2 * p[0] * shape * shape * z / p[2];
        slopes[2] = slopes[1] * z;
      }
    }
    return true;
  }

 private:
  const Job& job_;
  std::size_t first_;
};

Vector by_ceres(const Job& job) {
  constexpr std::size_t rows_per_block = 64;
  Vector parameters = job.start;
  ceres::Problem problem;
  for (std::size_t first = 0; first < job.x.size(); first += rows_per_block)
    problem.AddResidualBlock(new Peaks(job, first, rows_per_block), nullptr, parameters.data());
  ceres::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.dense_linear_algebra_library_type = ceres::LAPACK;
  options.num_threads = 2;
  options.function_tolerance = options.parameter_tolerance = 1e-12;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return parameters;
}

}  // namespace

int main(int count, char** words) {
  if (count < 3) return 2;
  const Job job(json::parse(std::ifstream(words[1])));
  const std::map<std::string, Vector (*)(const Job&)> solvers = {
      {"Thalweg", by_thalweg}, {"LBFGS++", by_lbfgspp}, {"Ceres", by_ceres}};
  Vector parameters;
  double seconds = thalweg::infinity;
  for (const thalweg::Stopwatch total; total.seconds() < 0.5;) {
    const thalweg::Stopwatch clock;
    parameters = solvers.at(words[2])(job);
    seconds = std::min(seconds, clock.seconds());
  }
  fmt::print("{}\n", json{{"seconds", seconds}, {"parameters", parameters}}.dump());
}
