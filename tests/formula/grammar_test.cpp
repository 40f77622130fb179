#include <gmock/gmock.h>

#include <cmath>
#include <numbers>

#include <thalweg/base/random.hpp>
#include <thalweg/formula/evaluator.hpp>
#include <thalweg/minimize/formula_objective.hpp>

namespace thalweg {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <class Action>
Error error_of(Action action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return Error("no error");
}

TEST(Grammar, FollowsPrecedenceAndReadsPastedSigns) {
  const std::pair<const char*, double> cases[] = {{"1+2*3", 7},         {"2^3^2", 512},
                                                  {"2**3**2", 512},     {"-2^2", -4},
                                                  {"2^-1", 0.5},        {"2^-1*4", 2},
                                                  {"8/4/2", 1},         {"8-4-2", 2},
                                                  {"2*-3", -6},         {"--2", 2},
                                                  {" +.5e1 + 1.\n", 6}, {"−3² × 2·2³", -144},
                                                  {"2⁻²", 0.25},        {"2¹⁰ ÷\u00a04", 256},
                                                  {"π - pi", 0},        {"min(3, 1, 2) + max (4, 5)", 6},
                                                  {"log10(100)", 2},    {"0.01/pi", 0.01 / std::numbers::pi}};
  for (const auto& [text, value] : cases) EXPECT_DOUBLE_EQ(constant_value(text), value) << text;
}

TEST(Grammar, ListsVariablesInOrderOfAppearance) {
  EXPECT_THAT(Formula("θ1*`dose (mg)` + Sepal.Length^0 + 温度²*θ1 + `pi`*pi + exp").variables(),
              ElementsAre("θ1", "dose (mg)", "Sepal.Length", "温度", "pi", "exp"));
}

TEST(Grammar, ErrorsPointAtThePlace) {
  const std::tuple<const char*, std::size_t, const char*> cases[] = {
      {"5(x-1)", 2, "5*(x-1)"},      {"θ + 2x", 6, "θ + 2*x"},     {"(a)(b)", 4, "(a)*(b)"},
      {"a(x+1)", 1, "a*(x+1)"},      {"1+sqr(x)", 3, "'sqrt'"},    {"np.exp(x)", 1, "'exp'"},
      {"ln(x)", 1, "is log"},        {"sin x", 1, "sin(x)"},       {"2*(x+(1)", 3, "never closed"},
      {"x)", 2, "closes no"},        {"x+", 3, "ends too soon"},   {" ", 2, "empty"},
      {"x*/2", 3, "before '/'"},     {"1,5*x", 2, "decimal mark"}, {"exp(1,2)", 1, "one argument"},
      {"min(x)", 1, "two or more"},  {"1e999", 1, "range"},        {"`a+1", 1, "never closed"},
      {"y=x", 2, "not an equation"}, {"x\xff", 2, "UTF-8"},        {"1.2.3", 4, "Unexpected '.'"},
      {"√x", 1, "sqrt(x)"}};
  for (const auto& [text, position, words] : cases) {
    const Error error = error_of([text = text] { Formula{text}; });
    EXPECT_THAT(error.cause(), HasSubstr(words)) << text;
    EXPECT_EQ(error.place().position, position) << text;
    EXPECT_EQ(error.place().formula, text);
  }
}

TEST(Grammar, RefusesWhatIsPastItsLimits) {
  for (const std::string piece : {"(", "-", "x^", "sin("}) {
    std::string text;
    while (text.size() < 100'000) text += piece;
    EXPECT_THAT(error_of([&] { Formula{text}; }).cause(), HasSubstr("nested more than 256"));
  }
  EXPECT_EQ(constant_value(std::string(256, '(') + "3" + std::string(256, ')')), 3);
  EXPECT_THAT(error_of([] { Formula{std::string(Formula::max_bytes + 1, 'x')}; }).cause(),
              HasSubstr("limit"));
}

TEST(Grammar, AnyTextParsesOrGetsAnErrorInsideIt) {
  const char* pieces[] = {"x", "2", ".", "e", "(",   ")", "+", "-",    "*",
                          "^", ",", "`", " ", "min", "²", "⁻", "\xe2", "="};
  Random random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text;
    for (std::size_t n = random.below(8); n > 0; --n) text += pieces[random.below(std::size(pieces))];
    const Error error = error_of([&] { Formula{text}; });
    if (error.cause() == "no error") continue;
    EXPECT_GE(error.place().position, 1) << text;
    EXPECT_LE(error.place().position, text.size() + 1) << text;
  }
}

TEST(Equation, HasTwoSidesAndTheirDifference) {
  const Equation equation = parse_equation(" log(y) = a*x - y ");
  EXPECT_EQ(equation.left_text, "log(y)");
  EXPECT_EQ(equation.right_text, "a*x - y");
  EXPECT_THAT(equation.right.variables(), ElementsAre("a", "x", "y"));
  EXPECT_THAT(equation.difference.variables(), ElementsAre("y", "a", "x"));
  const Formula size = parse_equation("2*y + x = a*x - (x - 1)").difference.size_of_terms();
  EXPECT_DOUBLE_EQ(Evaluator(size, {"y", "a", "x"}).value(Vector{1, 2, 3}), std::sqrt(4 + 9 + 36 + 9 + 1));
  EXPECT_THAT(error_of([] { parse_equation("a*x"); }).cause(), HasSubstr("equation is needed"));
  EXPECT_EQ(error_of([] { parse_equation("a=b=c"); }).place().position, 4);
}

TEST(Formula, KnowsItsForm) {
  for (const char* text : {"(x-2)^2+5*(y-1)^2", "x*y/exp(2)", "-x"})
    EXPECT_TRUE(Formula(text).is_quadratic()) << text;
  for (const char* text : {"x^3", "x*y*x", "1/x", "abs(x)", "2^x", "x^1.5"})
    EXPECT_FALSE(Formula(text).is_quadratic()) << text;
  EXPECT_TRUE(Formula("a*exp(-b*t) + c").is_polynomial(std::vector<std::string>{"a", "c"}, 1));
  EXPECT_TRUE(Formula("abs(-2)*x").is_smooth());
  EXPECT_FALSE(Formula("max(x, 0)").is_smooth());
}

TEST(FormulaObjective, NamesWhatDoesNotMatchTheStart) {
  const Formula formula("x^2 + rate");
  const Error missing = error_of([&] { objective_of(formula, {"x", "rat"}); });
  EXPECT_EQ(missing.cause(), "There is no start for rate. Did you mean 'rat'?");
  EXPECT_EQ(missing.place().position, 7);
  EXPECT_EQ(missing.place().length, 4);
  EXPECT_THAT(error_of([&] { objective_of(formula, {"x", "rate", "z"}); }).cause(), HasSubstr("gives z"));
  EXPECT_THAT(error_of([&] { objective_of(formula, {"x", "rate", "x"}); }).cause(), HasSubstr("twice"));
  const Objective objective = objective_of(formula, {"rate", "x"});
  EXPECT_TRUE(objective.exact && objective.quadratic);
  EXPECT_EQ(objective.loss(Vector{1, 3}), 10);
}

}  // namespace
}  // namespace thalweg
