// Times the curve fits of a job file from bench_curves.py, with Thalweg and with both solvers of Ceres.
#include <ceres/ceres.h>
#include <ceres/tiny_solver.h>
#include <ceres/tiny_solver_cost_function_adapter.h>
#include <fmt/core.h>

#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <numbers>

#include <thalweg/base/stopwatch.hpp>
#include <thalweg/models/curve_fit.hpp>

namespace {

using nlohmann::json;
using std::numbers::pi;
using thalweg::ConstSpan;
using thalweg::Vector;

constexpr int threads = 2;
constexpr std::size_t rows_per_block = 2000;

struct Rows {
  ConstSpan y, x, second_x;
};

// A block of rows with the forward-mode derivatives of Ceres, which is faster than a cost function for each
// row.
template <int Size, class Model>
class Block final : public ceres::CostFunction {
 public:
  explicit Block(Rows rows) : rows_(rows) {
    set_num_residuals(static_cast<int>(rows.y.size()));
    mutable_parameter_block_sizes()->push_back(Size);
  }

  bool Evaluate(const double* const* b, double* residuals, double** jacobian) const override {  // NOLINT
    std::array<ceres::Jet<double, Size>, Size> jets;
    for (int j = 0; j < Size; ++j) jets[j] = {b[0][j], j};
    for (std::size_t i = 0; i < rows_.y.size(); ++i) {
      if (jacobian == nullptr || jacobian[0] == nullptr) {
        residuals[i] = Model()(b[0], rows_.x[i], rows_.second_x[i]) - rows_.y[i];
      } else {
        const auto value = Model()(jets.data(), rows_.x[i], rows_.second_x[i]);
        residuals[i] = value.a - rows_.y[i];
        std::copy_n(value.v.data(), Size, jacobian[0] + i * Size);
      }
      if (!std::isfinite(residuals[i])) return false;
    }
    return true;
  }

 private:
  Rows rows_;
};

using MakeBlock = std::unique_ptr<ceres::CostFunction> (*)(Rows);

template <int Size, class Model>
MakeBlock maker(Model /*model*/) {
  return [](Rows rows) -> std::unique_ptr<ceres::CostFunction> {
    return std::make_unique<Block<Size, Model>>(rows);
  };
}

template <class T>
T square(const T& x) {
  return x * x;
}

#define MODEL(size, expression) \
  maker<size>([](const auto* b, double x, [[maybe_unused]] double z) { return expression; })

// By the start of a problem's name.
const std::map<std::string, MakeBlock> models = {
    {"Bennett", MODEL(3, b[0] * pow(b[1] + x, -1.0 / b[2]))},
    {"BoxBOD", MODEL(2, b[0] * (1.0 - exp(-b[1] * x)))},
    {"Chwirut", MODEL(3, exp(-b[0] * x) / (b[1] + b[2] * x))},
    {"DanWood", MODEL(2, b[0] * pow(x, b[1]))},
    {"ENSO", MODEL(9, b[0] + b[1] * cos(pi * x / 6) + b[2] * sin(pi * x / 6) + b[4] * cos(2 * pi * x / b[3]) +
                          b[5] * sin(2 * pi * x / b[3]) + b[7] * cos(2 * pi * x / b[6]) +
                          b[8] * sin(2 * pi * x / b[6]))},
    {"Eckerle", MODEL(3, b[0] / b[1] * exp(-0.5 * square((x - b[2]) / b[1])))},
    {"Gauss", MODEL(8, b[0] * exp(-b[1] * x) + b[2] * exp(-square((x - b[3]) / b[4])) +
                           b[5] * exp(-square((x - b[6]) / b[7])))},
    {"Hahn",
     MODEL(7, (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1.0 + x * (b[4] + x * (b[5] + x * b[6]))))},
    {"Kirby", MODEL(5, (b[0] + x * (b[1] + x * b[2])) / (1.0 + x * (b[3] + x * b[4])))},
    {"Lanczos", MODEL(6, b[0] * exp(-b[1] * x) + b[2] * exp(-b[3] * x) + b[4] * exp(-b[5] * x))},
    {"MGH09", MODEL(4, b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]))},
    {"MGH10", MODEL(3, b[0] * exp(b[1] / (x + b[2])))},
    {"MGH17", MODEL(5, b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]))},
    {"Misra1a", MODEL(2, b[0] * (1.0 - exp(-b[1] * x)))},
    {"Misra1b", MODEL(2, b[0] * (1.0 - 1.0 / square(1.0 + b[1] * x / 2.0)))},
    {"Misra1c", MODEL(2, b[0] * (1.0 - 1.0 / sqrt(1.0 + 2.0 * b[1] * x)))},
    {"Misra1d", MODEL(2, b[0] * b[1] * x / (1.0 + b[1] * x))},
    {"Nelson", MODEL(3, b[0] - b[1] * x * exp(-b[2] * z))},
    {"Rat42", MODEL(3, b[0] / (1.0 + exp(b[1] - b[2] * x)))},
    {"Rat43", MODEL(4, b[0] / pow(1.0 + exp(b[1] - b[2] * x), 1.0 / b[3]))},
    {"Roszman", MODEL(4, b[0] - b[1] * x - atan(b[2] / (x - b[3])) / pi)},
    {"Thurber",
     MODEL(7, (b[0] + x * (b[1] + x * (b[2] + x * b[3]))) / (1.0 + x * (b[4] + x * (b[5] + x * b[6]))))}};

struct Job {
  explicit Job(const json& job)
      : formula(job["formula"]), start(job["start"].get<Vector>()), tolerance(job["tolerance"]) {
    job["columns"].get_to(data.names);
    job["names"].get_to(options.descent.names);
    options.descent.threads = threads;
    const std::size_t rows = job["rows"];
    values.resize(rows * data.names.size());
    std::ifstream(job["file"].get<std::string>(), std::ios::binary)
        .read(reinterpret_cast<char*>(values.data()),
              static_cast<std::streamsize>(values.size() * sizeof(double)));
    for (std::size_t k = 0; k < data.names.size(); ++k) data.columns.emplace_back(&values[k * rows], rows);
    make_block = std::prev(models.upper_bound(job["name"]))->second;
  }

  std::unique_ptr<ceres::CostFunction> block(std::size_t first, std::size_t count) const {
    const auto part = [&](ConstSpan column) {
      return column.subspan(first, std::min(count, column.size() - first));
    };
    return make_block({part(data.columns[0]), part(data.columns[1]), part(data.columns.back())});
  }

  std::string formula;
  Vector start;
  double tolerance;  ///< For the peers.
  Vector values;
  thalweg::CurveData data;
  thalweg::CurveOptions options;
  MakeBlock make_block;
};

// With the parsing, the check and the standard errors. The peers give the parameters alone.
Vector by_thalweg(const Job& job) {
  return fit_curve(thalweg::parse_equation(job.formula), job.data, job.start, job.options).parameters;
}

Vector by_ceres(const Job& job) {
  Vector b = job.start;
  ceres::Problem problem;
  for (std::size_t first = 0; first < job.data.columns[0].size(); first += rows_per_block) {
    problem.AddResidualBlock(job.block(first, rows_per_block).release(), nullptr, b.data());
  }
  const bool large = problem.NumResidualBlocks() > 1;
  ceres::Solver::Options options;
  options.linear_solver_type = large ? ceres::DENSE_NORMAL_CHOLESKY : ceres::DENSE_QR;
  options.num_threads = large ? threads : 1;
  options.max_num_iterations = 10'000;
  options.function_tolerance = options.gradient_tolerance = job.tolerance * job.tolerance;
  options.parameter_tolerance = job.tolerance;
  options.logging_type = ceres::SILENT;
  ceres::Solver::Summary summary;
  ceres::Solve(options, &problem, &summary);
  return b;
}

Vector by_tiny_solver(const Job& job) {
  Eigen::VectorXd b = Eigen::Map<const Eigen::VectorXd>(job.start.data(), std::ssize(job.start));
  const auto block = job.block(0, SIZE_MAX);
  ceres::TinySolver<ceres::TinySolverCostFunctionAdapter<>> solver;
  solver.options.max_num_iterations = 10'000;
  solver.options.function_tolerance = solver.options.gradient_tolerance = solver.options.cost_threshold = 0;
  solver.options.parameter_tolerance = job.tolerance;
  solver.Solve(ceres::TinySolverCostFunctionAdapter<>(*block), &b);
  return {b.begin(), b.end()};
}

}  // namespace

int main(int count, char** words) {
  if (count < 2) return 2;
  const std::map<std::string, Vector (*)(const Job&)> solvers = {
      {"Thalweg", by_thalweg}, {"Ceres", by_ceres}, {"Ceres TinySolver", by_tiny_solver}};
  json report;
  for (const json& entry : json::parse(std::ifstream(words[1]))) {
    const Job job(entry);
    for (const auto& [name, solve] : solvers) {
      if (count > 2 && name != words[2]) continue;
      Vector parameters;
      double seconds = thalweg::infinity;
      for (int repeat = 0; repeat < entry["repeats"]; ++repeat) {
        const thalweg::Stopwatch clock;
        parameters = solve(job);
        seconds = std::min(seconds, clock.seconds());
      }
      report[name].push_back({{"seconds", seconds}, {"parameters", parameters}});
    }
  }
  fmt::print("{}\n", report.dump());
}
