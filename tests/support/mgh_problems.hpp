#pragma once
#include <fmt/core.h>

#include <cmath>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <thalweg/minimize/formula_objective.hpp>

// The 35 problems of Moré, Garbow and Hillstrom, "Testing unconstrained optimization software" (1981).
// Each is a sum of squared residuals in x1, x2, ...
namespace thalweg::testing {

struct MghProblem {
  std::string name;
  Vector start;
  Vector minima;  ///< The published losses at its local minima, to six digits.
  std::vector<std::string> residuals;

  Objective objective() const {
    std::string sum;
    for (const std::string& residual : residuals) sum += fmt::format("+({})^2", residual);
    std::vector<std::string> names;
    for (std::size_t j = 1; j <= start.size(); ++j) names.push_back(fmt::format("x{}", j));
    return objective_of(Formula(sum.substr(1)), names);
  }

  bool is_minimum(double loss) const {
    for (const double least : minima) {
      if (std::abs(loss - least) <= 1e-5 * least + 1e-14) return true;
    }
    return false;
  }
};

namespace mgh {

using fmt::format;
using Texts = std::vector<std::string>;
using Term = std::function<std::string(int)>;

inline Texts each(int count, const Term& term, Texts more = {}) {
  for (int i = 1; i <= count; ++i) more.push_back(term(i));
  return more;
}

inline std::string sum(int first, int last, const Term& term) {
  std::string text = "(0";
  for (int j = first; j <= last; ++j) text += format("+({})", term(j));
  return text + ")";
}

inline Vector values(int count, const std::function<double(int)>& value) {
  Vector all;
  for (int j = 1; j <= count; ++j) all.push_back(value(j));
  return all;
}

// Zero beyond both ends.
inline std::string x(int j, int n) { return j < 1 || j > n ? "0" : format("x{}", j); }

inline Texts powell_singular(int n) {
  return each(n, [](int i) {
    const int a = (i - 1) / 4 * 4 + 1;
    return Texts{format("x{}+10*x{}", a, a + 1), format("sqrt(5)*(x{}-x{})", a + 2, a + 3),
                 format("(x{}-2*x{})^2", a + 1, a + 2),
                 format("sqrt(10)*(x{}-x{})^2", a, a + 3)}[(i - 1) % 4];
  });
}

inline Texts rosenbrock(int n) {
  return each(n,
              [](int i) { return i % 2 == 1 ? format("10*(x{}-x{}^2)", i + 1, i) : format("1-x{}", i - 1); });
}

inline std::vector<MghProblem> small_systems() {
  return {
      {"Rosenbrock", {-1.2, 1}, {0}, rosenbrock(2)},
      {"Freudenstein and Roth",
       {0.5, -2},
       {0, 48.9842},
       {"-13+x1+((5-x2)*x2-2)*x2", "-29+x1+((x2+1)*x2-14)*x2"}},
      {"Powell badly scaled", {0, 1}, {0}, {"1e4*x1*x2-1", "exp(-x1)+exp(-x2)-1.0001"}},
      {"Brown badly scaled", {1, 1}, {0}, {"x1-1e6", "x2-2e-6", "x1*x2-2"}},
      {"Beale", {1, 1}, {0}, {"1.5-x1*(1-x2)", "2.25-x1*(1-x2^2)", "2.625-x1*(1-x2^3)"}},
      {"Jennrich and Sampson",
       {0.3, 0.4},
       {124.362},
       each(10, [](int i) { return format("2+2*{0}-exp({0}*x1)-exp({0}*x2)", i); })},
      {"Helical valley",
       {-1, 0, 0},
       {0},
       {"10*(x3-10*(atan(x2/x1)/(2*pi)+(1-x1/abs(x1))/4))", "10*(sqrt(x1^2+x2^2)-1)", "x3"}},
      {"Gulf research and development",
       {5, 2.5, 0.15},
       {0},
       each(99,
            [](int i) {
              return format("exp(-abs({}-x2)^x3/x1)-{}", 25 + std::pow(-50 * std::log(i / 100.0), 2.0 / 3),
                            i / 100.0);
            })},
      {"Box three-dimensional",
       {0, 10, 20},
       {0},
       each(10,
            [](int i) { return format("exp(-{0}*x1)-exp(-{0}*x2)-x3*(exp(-{0})-exp(-10*{0}))", i / 10.0); })},
      {"Powell singular", {3, -1, 0, 1}, {0}, powell_singular(4)},
      {"Wood",
       {-3, -1, -3, -1},
       {0},
       {"10*(x2-x1^2)", "1-x1", "sqrt(90)*(x4-x3^2)", "1-x3", "sqrt(10)*(x2+x4-2)", "(x2-x4)/sqrt(10)"}},
      {"Brown and Dennis",
       {25, 5, -5, -1},
       {85822.2},
       each(20, [](int i) { return format("(x1+{0}*x2-exp({0}))^2+(x3+x4*sin({0})-cos({0}))^2", i / 5.0); })},
      {"Biggs EXP6",
       {1, 2, 1, 1, 1, 1},
       {0},
       each(13,
            [](int i) {
              return format(
                  "x3*exp(-{0}*x1)-x4*exp(-{0}*x2)+x6*exp(-{0}*x5)-(exp(-{0})-5*exp(-10*{0})+3*exp(-4*{0}))",
                  i / 10.0);
            })},
  };
}

inline std::vector<MghProblem> data_fits() {
  const Vector bard{.14, .18, .22, .25, .29, .32, .35, .39, .37, .58, .73, .96, 1.34, 2.10, 4.39};
  const Vector gaussian{.0009, .0044, .0175, .0540, .1295, .2420, .3521, .3989};
  const Vector meyer{34780, 28610, 23650, 19630, 16370, 13720, 11540, 9744,
                     8261,  7030,  6005,  5147,  4427,  3820,  3307,  2872};
  const Vector kowalik_y{.1957, .1947, .1735, .1600, .0844, .0627, .0456, .0342, .0323, .0235, .0246};
  const Vector kowalik_u{4, 2, 1, .5, .25, .167, .125, .1, .0833, .0714, .0625};
  const Vector osborne1{.844, .908, .932, .936, .925, .908, .881, .850, .818, .784, .751,
                        .718, .685, .658, .628, .603, .580, .558, .538, .522, .506, .490,
                        .478, .467, .457, .448, .438, .431, .424, .420, .414, .411, .406};
  const Vector osborne2{1.366, 1.191, 1.112, 1.013, .991, .885, .831, .847, .786, .725, .746, .679, .608,
                        .655,  .616,  .606,  .602,  .626, .651, .724, .649, .649, .694, .644, .624, .661,
                        .612,  .558,  .533,  .495,  .500, .423, .395, .375, .372, .391, .396, .405, .428,
                        .429,  .523,  .562,  .607,  .653, .672, .708, .633, .668, .645, .632, .591, .559,
                        .597,  .625,  .739,  .710,  .729, .720, .636, .581, .428, .292, .162, .098, .054};
  return {
      {"Bard",
       {1, 1, 1},
       {8.21487e-3},
       each(15,
            [&](int i) {
              return format("{}-x1-{}/({}*x2+{}*x3)", bard[i - 1], i, 16 - i, std::min(i, 16 - i));
            })},
      {"Gaussian",
       {0.4, 1, 0},
       {1.12793e-8},
       each(15,
            [&](int i) {
              return format("x1*exp(-x2*({}-x3)^2/2)-{}", (8 - i) / 2.0, gaussian[7 - std::abs(8 - i)]);
            })},
      {"Meyer",
       {0.02, 4000, 250},
       {87.9458},
       each(16, [&](int i) { return format("x1*exp(x2/({}+x3))-{}", 45 + 5 * i, meyer[i - 1]); })},
      {"Kowalik and Osborne",
       {0.25, 0.39, 0.415, 0.39},
       {3.07505e-4},
       each(11,
            [&](int i) {
              return format("{0}-x1*({1}^2+{1}*x2)/({1}^2+{1}*x3+x4)", kowalik_y[i - 1], kowalik_u[i - 1]);
            })},
      {"Osborne 1",
       {0.5, 1.5, -1, 0.01, 0.02},
       {5.46489e-5},
       each(33,
            [&](int i) {
              return format("{0}-x1-x2*exp(-{1}*x4)-x3*exp(-{1}*x5)", osborne1[i - 1], 10 * (i - 1));
            })},
      {"Osborne 2",
       {1.3, 0.65, 0.65, 0.7, 0.6, 3, 5, 7, 2, 4.5, 5.5},
       {4.01377e-2},
       each(
           65,
           [&](int i) {
             return format(
                 "{0}-x1*exp(-{1}*x5)-x2*exp(-({1}-x9)^2*x6)-x3*exp(-({1}-x10)^2*x7)-x4*exp(-({1}-x11)^2*x8)",
                 osborne2[i - 1], (i - 1) / 10.0);
           })},
  };
}

inline std::string watson(int i) {
  const double t = i / 29.0;
  return format("{}-{}^2-1",
                sum(2, 9, [&](int j) { return format("{}*x{}", (j - 1) * std::pow(t, j - 2), j); }),
                sum(1, 9, [&](int j) { return format("{}*x{}", std::pow(t, j - 1), j); }));
}

inline std::string penalty2(int i) {
  if (i <= 9) return format("sqrt(1e-5)*(exp(x{0}/10)+exp(x{1}/10)-exp({0}/10)-exp({1}/10))", i + 1, i);
  return format("sqrt(1e-5)*(exp(x{}/10)-exp(-0.1))", i - 8);
}

inline std::string integral_equation(int i) {
  const auto cube = [](int j) { return format("(x{0}+{0}/11+1)^3", j); };
  return format("x{0}+((1-{0}/11)*{1}+{0}/11*{2})/22", i,
                sum(1, i, [&](int j) { return format("{}/11*{}", j, cube(j)); }),
                sum(i + 1, 10, [&](int j) { return format("(1-{}/11)*{}", j, cube(j)); }));
}

inline std::string chebyquad(int i) {
  const auto polynomial = [&](int j) {
    std::string before = "1", now = format("(2*x{}-1)", j);
    for (int k = 1; k < i; ++k) before = std::exchange(now, format("(2*(2*x{}-1)*{}-{})", j, now, before));
    return now;
  };
  return format("{}/8+{}", sum(1, 8, polynomial), i % 2 == 0 ? 1.0 / (i * i - 1) : 0);
}

inline std::vector<MghProblem> of_any_size() {
  const std::string total = sum(1, 10, [](int j) { return x(j, 10); });
  const std::string weighted = sum(1, 10, [](int j) { return format("{0}*(x{0}-1)", j); });
  const std::string cosines = sum(1, 10, [](int j) { return format("cos(x{})", j); });
  const auto ranked = [](int first, int last) {
    return sum(first, last, [](int j) { return format("{0}*x{0}", j); });
  };
  const Vector sagging = values(10, [](int j) { return j / 11.0 * (j / 11.0 - 1); }), ones(10, 1);
  return {
      {"Watson", Vector(9), {1.39976e-6}, each(29, watson, {"x1", "x2-x1^2-1"})},
      {"Extended Rosenbrock", values(10, [](int j) { return j % 2 == 1 ? -1.2 : 1; }), {0}, rosenbrock(10)},
      {"Extended Powell singular", {3, -1, 0, 1, 3, -1, 0, 1, 3, -1, 0, 1}, {0}, powell_singular(12)},
      {"Penalty I",
       values(10, [](int j) { return j; }),
       {7.08765e-5},
       each(10, [](int i) { return format("sqrt(1e-5)*(x{}-1)", i); },
            {sum(1, 10, [](int j) { return format("x{}^2", j); }) + "-1/4"})},
      {"Penalty II",
       Vector(10, 0.5),
       {2.93660e-4},
       each(18, penalty2,
            {"x1-0.2", sum(1, 10, [](int j) { return format("{}*x{}^2", 11 - j, j); }) + "-1"})},
      {"Variably dimensioned",
       values(10, [](int j) { return 1 - j / 10.0; }),
       {0},
       each(10, [](int i) { return format("x{}-1", i); }, {weighted, weighted + "^2"})},
      {"Trigonometric",
       Vector(10, 0.1),
       {0, 2.79506e-5},
       each(10, [&](int i) { return format("10-{0}+{1}*(1-cos(x{1}))-sin(x{1})", cosines, i); })},
      {"Brown almost-linear",
       Vector(10, 0.5),
       {0, 1},
       each(9, [&](int i) { return format("x{}+{}-11", i, total); }, {"x1*x2*x3*x4*x5*x6*x7*x8*x9*x10-1"})},
      {"Discrete boundary value",
       sagging,
       {0},
       each(10,
            [](int i) {
              return format("2*x{0}-{1}-{2}+(x{0}+{0}/11+1)^3/242", i, x(i - 1, 10), x(i + 1, 10));
            })},
      {"Discrete integral equation", sagging, {0}, each(10, integral_equation)},
      {"Broyden tridiagonal",
       Vector(10, -1),
       {0},
       each(10, [](int i) { return format("(3-2*x{0})*x{0}-{1}-2*{2}+1", i, x(i - 1, 10), x(i + 1, 10)); })},
      {"Broyden banded",
       Vector(10, -1),
       {0},
       each(10,
            [](int i) {
              const auto neighbour = [&](int j) { return format("{0}*(1+{0})", j == i ? "0" : x(j, 10)); };
              return format("x{0}*(2+5*x{0}^2)+1-{1}", i, sum(i - 5, i + 1, neighbour));
            })},
      {"Linear, full rank",
       ones,
       {10},
       each(20, [&](int i) { return format("{}-{}/10-1", x(i, 10), total); })},
      {"Linear, rank 1",
       ones,
       {380.0 / 82},
       each(20, [&](int i) { return format("{}*{}-1", i, ranked(1, 10)); })},
      {"Linear, rank 1 with zero columns and rows",
       ones,
       {454.0 / 74},
       each(18, [&](int i) { return format("{}*{}-1", i, ranked(2, 9)); }, {"0*x1-1", "0*x10-1"})},
      {"Chebyquad", values(8, [](int j) { return j / 9.0; }), {3.51687e-3}, each(8, chebyquad)},
  };
}

}  // namespace mgh

inline std::vector<MghProblem> mgh_problems() {
  std::vector<MghProblem> all;
  for (const auto& part : {mgh::small_systems(), mgh::data_fits(), mgh::of_any_size()}) {
    all.insert(all.end(), part.begin(), part.end());
  }
  return all;
}

}  // namespace thalweg::testing
