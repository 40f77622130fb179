// Prints JSON for bench_minimize.py. `steps N`: the time of one L-BFGS step. `standard`: the 35 problems.
#include <LBFGS.h>
#include <ceres/gradient_problem.h>
#include <ceres/gradient_problem_solver.h>
#include <lbfgs.h>

#include <thalweg/base/stopwatch.hpp>
#include <thalweg/descent/descent.hpp>
#include <thalweg/descent/methods.hpp>
#include <thalweg/minimize/minimize.hpp>

#include "../tests/support/mgh_problems.hpp"
#include "../tests/support/objectives.hpp"

namespace {

using thalweg::ConstSpan;
using thalweg::Objective;
using thalweg::Span;
using thalweg::Vector;

struct Ending {
  double loss = thalweg::not_a_number;
  std::size_t steps = 0;
};

struct Setting {
  int steps = 10'000;
  double tolerance = 0;
};

using Solver = Ending (*)(const Objective&, Vector, Setting);

Ending by_hand(const Objective& objective, Vector start, Setting setting) {
  const thalweg::Options options{.method = "lbfgs", .stop = {.steps = setting.steps}};
  const auto stepper = make_stepper(objective, start, options);
  thalweg::Descent descent(*stepper, options);
  descent.run();
  return {stepper->loss(), descent.steps()};
}

Ending by_default(const Objective& objective, Vector start, Setting /*setting*/) {
  const thalweg::Result result = minimize(objective, start);
  return {result.outcome == thalweg::Outcome::converged ? result.loss : thalweg::not_a_number, result.steps};
}

Ending lbfgspp(const Objective& objective, Vector start, Setting setting) {
  LBFGSpp::LBFGSParam<double> options;
  options.m = 10;
  options.epsilon = options.epsilon_rel = setting.tolerance;
  options.max_iterations = setting.steps;
  options.max_linesearch = 100;
  options.linesearch = LBFGSpp::LBFGS_LINESEARCH_BACKTRACKING_STRONG_WOLFE;
  Eigen::VectorXd x = Eigen::Map<Eigen::VectorXd>(start.data(), std::ssize(start));
  Ending ending{thalweg::infinity};
  int idle = 0;
  auto function = [&](const Eigen::VectorXd& point, Eigen::VectorXd& gradient) {
    const double loss =
        objective.loss_and_gradient({point.data(), start.size()}, {gradient.data(), start.size()});
    // Its search can go round for ever.
    idle = loss < ending.loss ? 0 : idle + 1;
    if (idle > 50) throw std::runtime_error("no progress");
    ending.loss = std::min(ending.loss, loss);
    return loss;
  };
  try {
    double loss = 0;
    ending.steps =
        LBFGSpp::LBFGSSolver<double, LBFGSpp::LineSearchNocedalWright>(options).minimize(function, x, loss);
  } catch (const std::exception&) {
    // It throws when its search fails, which it does at the level of rounding. Its lowest loss counts.
  }
  return ending;
}

Ending liblbfgs(const Objective& objective, Vector start, Setting setting) {
  struct State {
    const Objective& objective;
    Ending ending;
  } state{objective};
  lbfgs_parameter_t options;
  lbfgs_parameter_init(&options);
  options.m = 10;
  options.epsilon = setting.tolerance;
  options.max_iterations = setting.steps;
  const auto evaluate = [](void* data, const double* x, double* gradient, int size, double) {
    const auto count = static_cast<std::size_t>(size);
    return static_cast<State*>(data)->objective.loss_and_gradient({x, count}, {gradient, count});
  };
  const auto count_step = [](void* data, const double*, const double*, double, double, double, double, int,
                             int, int) {
    ++static_cast<State*>(data)->ending.steps;
    return 0;
  };
  lbfgs(static_cast<int>(start.size()), start.data(), &state.ending.loss, evaluate, count_step, &state,
        &options);
  return state.ending;
}

class CeresFunction final : public ceres::FirstOrderFunction {
 public:
  CeresFunction(const Objective& objective, std::size_t size) : objective_(objective), unused_(size) {}

  bool Evaluate(const double* x, double* loss, double* gradient) const override {
    *loss = objective_.loss_and_gradient({x, unused_.size()},
                                         {gradient != nullptr ? gradient : unused_.data(), unused_.size()});
    return std::isfinite(*loss);
  }
  int NumParameters() const override { return static_cast<int>(unused_.size()); }

 private:
  const Objective& objective_;
  mutable Vector unused_;
};

template <ceres::LineSearchDirectionType Direction>
Ending by_ceres(const Objective& objective, Vector start, Setting setting) {
  ceres::GradientProblemSolver::Options options;
  options.line_search_direction_type = Direction;
  options.max_lbfgs_rank = 10;
  options.use_approximate_eigenvalue_bfgs_scaling = Direction == ceres::LBFGS;
  options.max_num_iterations = setting.steps;
  options.gradient_tolerance = setting.tolerance;
  options.function_tolerance = options.parameter_tolerance = 1e-15;
  options.logging_type = ceres::SILENT;
  ceres::GradientProblemSolver::Summary summary;
  Solve(options, ceres::GradientProblem(new CeresFunction(objective, start.size())), start.data(), &summary);
  return {summary.final_cost, summary.iterations.size() - 1};
}

template <class Work>
double best_seconds(const Work& work, double budget) {
  double best = thalweg::infinity;
  const thalweg::Stopwatch total;
  for (int count = 0; count < 2 || total.seconds() < budget; ++count) {
    const thalweg::Stopwatch clock;
    work();
    best = std::min(best, clock.seconds());
  }
  return best;
}

// Pairs of parameters in valleys of many depths, so that no solver is done early.
double valleys(ConstSpan x, Span gradient) {
  double loss = 0;
  for (std::size_t i = 0; i < x.size(); i += 2) {
    const double depth = 100 + static_cast<double>(i % 1024), across = x[i + 1] - x[i] * x[i],
                 along = 1 - x[i];
    loss += depth * across * across + along * along;
    gradient[i] = -4 * depth * across * x[i] - 2 * along;
    gradient[i + 1] = 2 * depth * across;
  }
  return loss;
}

void time_steps(std::size_t size) {
  Vector start(size, 1);
  for (std::size_t i = 0; i < size; i += 2) start[i] = -1.2;
  const Objective objective{.loss_and_gradient = valleys};
  const char* comma = "{";
  for (const auto& [name, solve] : {std::pair<const char*, Solver>{"Thalweg", by_hand},
                                    {"LBFGS++", lbfgspp},
                                    {"liblbfgs", liblbfgs},
                                    {"Ceres", by_ceres<ceres::LBFGS>}}) {
    std::size_t steps = 0;
    const double seconds = best_seconds(
        [&, solve = solve] { steps = solve(objective, start, {size == 2 ? 30 : 50}).steps; }, 0.2);
    fmt::print("{}\"{}\": {}", std::exchange(comma, ", "), name, seconds / static_cast<double>(steps));
  }
  fmt::print("}}\n");
}

struct Score {
  int solved = 0;
  std::size_t evaluations = 0;
  double seconds = 0;
};

Score score(Solver solve, double tolerance, bool mixed_units, bool timed) {
  static const auto problems = thalweg::testing::mgh_problems();
  static std::vector<Objective> compiled;
  Score total;
  for (std::size_t k = 0; k < problems.size(); ++k) {
    if (compiled.size() == k)
      compiled.push_back({.loss_and_gradient = problems[k].objective().loss_and_gradient});
    Vector start = problems[k].start, units;
    for (double& value : start)
      value *= units.emplace_back(!mixed_units ? 1 : (units.size() % 2 == 0 ? 1e6 : 1e-6));
    const Objective objective = mixed_units ? thalweg::testing::rescaled(compiled[k], 1, units) : compiled[k];
    const Objective counted{.loss_and_gradient = [&](ConstSpan x, Span gradient) {
      ++total.evaluations;
      return objective.loss_and_gradient(x, gradient);
    }};
    total.solved += problems[k].is_minimum(solve(counted, start, {.tolerance = tolerance}).loss) ? 1 : 0;
    if (timed)
      total.seconds += best_seconds([&] { solve(objective, start, {.tolerance = tolerance}); }, 0.005);
  }
  return total;
}

void score_standard_problems() {
  const char* comma = "{";
  for (const auto& [name, solve] : {std::pair<const char*, Solver>{"Thalweg", by_default},
                                    {"LBFGS++", lbfgspp},
                                    {"Ceres BFGS", by_ceres<ceres::BFGS>},
                                    {"Ceres L-BFGS", by_ceres<ceres::LBFGS>}}) {
    // The loosest tolerance at which it solves all that it can.
    double chosen = 0;
    int most = -1;
    for (const double tolerance : {1e-6, 1e-8, 1e-10, 1e-12}) {
      if (const int solved = score(solve, tolerance, false, false).solved; solved > most)
        most = solved, chosen = tolerance;
    }
    const Score plain = score(solve, chosen, false, true);
    fmt::print(R"({}"{}": {{"solved": {}, "evaluations": {}, "seconds": {}, "solved_in_mixed_units": {}}})",
               std::exchange(comma, ", "), name, plain.solved, plain.evaluations, plain.seconds,
               score(solve, 1e-12, true, false).solved);
  }
  fmt::print("}}\n");
}

}  // namespace

int main(int count, char** words) {
  count > 2 ? time_steps(std::stoul(words[2])) : score_standard_problems();
}
