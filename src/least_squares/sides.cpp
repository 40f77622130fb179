#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/least_squares/solve.hpp>

#include "least_squares/band_cholesky.hpp"
#include "least_squares/checked_options.hpp"
#include "least_squares/direct.hpp"
#include "least_squares/verdict.hpp"

// Several right sides: by one factorisation where that is cheaper, and else one by one.
namespace thalweg {
namespace least_squares {
namespace {

using ConstView = MatrixView<const double>;

// The fewest passes that an iteration needs without a factor.
constexpr double passes_alone = 25;

struct Interrupted {};

Vector column_of(ConstView sides, std::size_t k) {
  Vector column(sides.rows);
  for (std::size_t i = 0; i < sides.rows; ++i) column[i] = sides(i, k);
  return column;
}

void require_finite(ConstView sides) {
  const bool turned = sides.column_stride != 1;
  const ConstView lines = turned ? sides.transposed() : sides;
  for (std::size_t line = 0; line < lines.rows; ++line) {
    if (lines.column_stride == 1 && all_finite(lines.row(line))) continue;
    for (std::size_t k = 0; k < lines.columns; ++k) {
      if (std::isfinite(lines(line, k))) continue;
      throw Error(fmt::format("b[{}, {}] is {}, and must be finite.", turned ? k : line, turned ? line : k,
                              lines(line, k)));
    }
  }
}

// Whether nothing is asked that only a run for each side could give.
bool only_answers_matter(const SolveOptions& options) {
  const Options& descent = options.descent;
  const StopRules& stop = descent.stop;
  return chosen_method(descent) == "auto" && options.factor && options.start.empty() && !options.check &&
         !descent.record_path && !descent.on_step && !stop.steps && !stop.seconds &&
         !stop.gradient_tolerance && !stop.loss_tolerance && descent.ranks->count() == 1;
}

std::optional<Direct> factor_once(System& system, ConstView sides, const Options& options,
                                  std::string& method) {
  const double pass = system.survey().pass_work;
  const double each =
      2e4 + std::min(passes_alone * pass, BandCholesky::work(system) + passes_with_factor * pass);
  const double one_by_one = static_cast<double>(sides.columns) * each;
  method = "cholesky";
  if (wide_work(system, sides.columns) <= one_by_one)
    if (auto direct = solve_wide(system, sides, options.seed)) return direct;
  method = "qr";
  if (!(qr_work(system, sides.columns) <= one_by_one)) return {};
  try {
    return solve_by_qr(system, sides, options.seed, [&] {
      if (options.interrupted && options.interrupted()) throw Interrupted{};
    });
  } catch (const Interrupted&) {
    return {};  // Each side then meets the interruption in its own run.
  }
}

class Collector {
 public:
  Collector(const LinearMap& matrix, ConstView sides, const SolveOptions& options)
      : matrix_(matrix), sides_(sides), options_(options) {
    all_.start_losses = all_.losses = all_.residual_norms = Vector(sides.columns);
    all_.report_of.resize(sides.columns);
  }

  bool solve_together() {
    const Stopwatch clock;
    const Vector first = column_of(sides_, 0);
    System system(matrix_, first, options_);
    std::string method;
    std::optional<Direct> direct = factor_once(system, sides_, options_.descent, method);
    // A side that is out of range is refused in its own turn.
    if (!direct || !(max_abs(direct->side_norms) < 1e150)) return false;
    all_.x = std::move(direct->x);
    all_.residual_norms = direct->residual_norms;
    std::optional<std::size_t> least_accurate;
    for (std::size_t k = 0; k < sides_.columns; ++k) {
      all_.start_losses[k] = system.loss(direct->side_norms[k]);
      all_.losses[k] = system.loss(direct->residual_norms[k], all_.x.row(k));
      if (direct->finding(k).converged() &&
          direct->errors[k] > (least_accurate ? direct->errors[*least_accurate] : -1))
        least_accurate = k;
    }
    const auto report = [&](std::size_t k, System& own) {
      Solution solution = all_.with_figures_of(k, {});
      solution.method = method;
      solution.steps = 1;
      solution.evaluations = system.passes();
      pronounce(solution, direct->finding(k), own);
      solution.seconds = clock.seconds();
      add_report(k, std::move(solution));
    };
    if (least_accurate) report(*least_accurate, system);
    for (std::size_t k = 0; k < sides_.columns; ++k) {
      if (direct->finding(k).converged()) continue;
      const Vector side = column_of(sides_, k);
      System own(matrix_, side, options_);
      report(k, own);
    }
    return true;
  }

  void solve_in_turn(std::size_t columns) {
    const ConstView starts{options_.start.data(), options_.start.empty() ? 0 : columns, sides_.columns};
    SolveOptions own = options_;
    for (std::size_t k = 0; k < sides_.columns; ++k) {
      own.start = column_of(starts, k);
      Solution solution = solve_least_squares(matrix_, column_of(sides_, k), own);
      if (k == 0) all_.x = Matrix(sides_.columns, columns);
      copy(all_.x.row(k), solution.parameters);
      all_.start_losses[k] = solution.start_loss;
      all_.losses[k] = solution.loss;
      all_.residual_norms[k] = solution.residual_norm;
      add_report(k, std::move(solution));
    }
  }

  Solutions take() { return std::move(all_); }

 private:
  void add_report(std::size_t side, Solution report) {
    const auto badness = [](const Solution& s) {
      return std::pair(s.outcome == Outcome::converged ? 0 : s.outcome == Outcome::stopped ? 1 : 2, s.error);
    };
    if (all_.reports.empty() || badness(report) > badness(all_.reports[all_.report_of[all_.worst]]))
      all_.worst = side;
    report.parameters = Vector();
    all_.report_of[side] = all_.reports.size();
    all_.reports.push_back(std::move(report));
  }

  const LinearMap& matrix_;
  ConstView sides_;
  const SolveOptions& options_;
  Solutions all_;
};

}  // namespace
}  // namespace least_squares

Solution Solutions::with_figures_of(std::size_t side, Solution report) const {
  report.parameters.assign(x.row(side).begin(), x.row(side).end());
  report.start_loss = start_losses[side];
  report.loss = losses[side];
  report.residual_norm = residual_norms[side];
  return report;
}

Solutions solve_for_each_column(const LinearMap& matrix, MatrixView<const double> b,
                                const SolveOptions& options) {
  using namespace least_squares;
  const ThreadLimit threads(options.descent.threads);
  const std::size_t columns = std::visit([](const auto& a) { return a.columns; }, matrix);
  if (b.columns == 0) throw Error("b has no columns.");
  if (!options.start.empty() && options.start.size() != columns * b.columns) {
    throw Error(fmt::format("The start must have {} for each column of b, but it has {} in all.",
                            counted(columns, "value"), options.start.size()));
  }
  check_options(options.descent);
  require_finite(b);
  Collector collector(matrix, b, options);
  if (b.columns == 1 || !only_answers_matter(options) || !collector.solve_together())
    collector.solve_in_turn(columns);
  return collector.take();
}

}  // namespace thalweg
