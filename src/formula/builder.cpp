#include "formula/builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numbers>
#include <utility>

#include <thalweg/base/wording.hpp>

namespace thalweg::formula {
namespace {

using enum Operation;

struct Function {
  std::string_view name;
  Operation operation;
};

constexpr auto functions = std::to_array<Function>({{"exp", exp},
                                                    {"log", log},
                                                    {"log10", log},
                                                    {"log1p", log1p},
                                                    {"expm1", expm1},
                                                    {"sqrt", sqrt},
                                                    {"abs", abs},
                                                    {"sin", sin},
                                                    {"cos", cos},
                                                    {"tan", tan},
                                                    {"atan", atan},
                                                    {"sinh", sinh},
                                                    {"cosh", cosh},
                                                    {"tanh", tanh},
                                                    {"min", min},
                                                    {"max", max}});

struct Hint {
  std::string_view typed;
  std::string_view advice;
};

// Habits from other languages and from print.
constexpr auto hints = std::to_array<Hint>(
    {{"ln", " The natural logarithm is log."},
     {"log2", " Write log(x)/log(2)."},
     {"arctan", " Did you mean 'atan'?"},
     {"pow", " Write a power as x^y."},
     {"~", " Write = between the sides of an equation."},
     {"√", " Write sqrt(x)."},
     {"|", " Write abs(x)."},
     {"[", " Use round brackets, and put a name that holds other signs in back-quotes."},
     {"{", " Use round brackets."},
     {"\"", " Put a column name in back-quotes, as in `dose (mg)`."},
     {"'", " Put a column name in back-quotes, as in `dose (mg)`."},
     {",", " A comma only parts the arguments of min and max; the decimal mark is a point."}});

const Function* function_named(std::string_view name) {
  const auto* found = std::ranges::find(functions, name, &Function::name);
  return found == functions.end() ? nullptr : found;
}

std::string_view hint_for(std::string_view typed) {
  const auto* found = std::ranges::find(hints, typed, &Hint::typed);
  return found == hints.end() ? "" : found->advice;
}

bool continues_character(char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; }

std::string_view trim_end(std::string_view text) {
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

}  // namespace

Place Parsed::place(Extent extent) const {
  const auto characters = [&](std::size_t begin, std::size_t size) {
    const std::string_view part = std::string_view(text).substr(begin, size);
    return part.size() - static_cast<std::size_t>(std::ranges::count_if(part, continues_character));
  };
  return {.position = characters(0, extent.begin) + 1,
          .length = std::max<std::size_t>(characters(extent.begin, extent.size), 1),
          .formula = text};
}

void Builder::number(std::string_view token) {
  double value = 0;
  if (std::from_chars(token.data(), token.data() + token.size(), value).ec != std::errc()) {
    fail(fmt::format("The number {:.40} is outside the range of double precision, 5e-324 to 1.8e308.", token),
         token);
  }
  stack_.push_back(parsed_.graph.constant(value));
}

void Builder::name(std::string_view token) {
  last_name_ = token;
  if (token != "pi" && token != "π") return variable(token, token);
  stack_.push_back(parsed_.graph.constant(std::numbers::pi));
}

void Builder::quoted_name(std::string_view token) {
  if (token.size() < 2 || token.back() != '`') fail("This back-quote is never closed.", token.substr(0, 1));
  if (token.size() == 2) fail("There is no name between these back-quotes.", token);
  variable(token.substr(1, token.size() - 2), token);
}

void Builder::variable(std::string_view name, std::string_view token) {
  auto found = parsed_.variables.find(name);
  if (found == parsed_.variables.end()) {
    found = parsed_.variables.emplace(name, Parsed::Variable{parsed_.graph.input(), extent_of(token)}).first;
  }
  const std::size_t side = sides_.size() + 1;
  if (std::exchange(found->second.last_side, side) != side) side_.variables.emplace_back(name);
  stack_.push_back(found->second.input);
}

void Builder::superscript(std::string_view token) {
  constexpr std::array<std::string_view, 11> signs{"⁰", "¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹", "⁻"};
  const bool negative = token.starts_with(signs.back());
  double exponent = 0;
  while (!token.empty()) {
    const auto* next =
        std::ranges::find_if(signs, [&](std::string_view one) { return token.starts_with(one); });
    if (*next != signs.back()) exponent = 10 * exponent + static_cast<double>(next - signs.begin());
    token.remove_prefix(next->size());
  }
  stack_.push_back(parsed_.graph.constant(negative ? -exponent : exponent));
  operate(power);
}

Id Builder::pop() {
  const Id top = stack_.back();
  stack_.pop_back();
  return top;
}

void Builder::operate(Operation operation) {
  const Id b = pop();
  const Id a = operand_count(operation) == 2 ? pop() : b;
  stack_.push_back(parsed_.graph.apply(operation, a, b));
}

void Builder::begin_call(std::string_view token) {
  const Function* function = function_named(token);
  if (function == nullptr) unknown_function(token);
  calls_.push_back({token, function->operation, stack_.size()});
}

void Builder::end_call(std::string_view /*token*/) {
  const Call call = calls_.back();
  calls_.pop_back();
  const std::size_t given = stack_.size() - call.first_argument;
  if (operand_count(call.operation) == 1 && given != 1) {
    fail(fmt::format("{} takes one argument, but has {}.{}", call.name, given, hint_for(",")), call.name);
  }
  if (operand_count(call.operation) == 2 && given < 2) {
    fail(fmt::format("{0} takes two or more arguments, as in {0}(x, 0).", call.name), call.name);
  }
  do operate(call.operation);
  while (stack_.size() > call.first_argument + 1);
  if (call.name == "log10") {
    stack_.push_back(parsed_.graph.constant(std::numbers::log10e));
    operate(multiply);
  }
}

void Builder::descend(std::string_view token) {
  if (++depth_ <= Formula::max_nesting) return;
  fail(fmt::format("The formula is nested more than {} levels deep.", Formula::max_nesting), token);
}

void Builder::equals(std::string_view token) {
  if (side_count_ == 1)
    fail("An expression is needed here, not an equation: leave out '=' and one side.", token);
  if (sides_.size() == side_count_) fail("An equation has only one '='.", token);
}

void Builder::end_side(std::string_view token) {
  side_.root = pop();
  side_.extent = extent_of(trim_end(token));
  sides_.push_back(std::exchange(side_, {}));
}

std::vector<Side> Builder::finish() {
  if (sides_.size() < side_count_) {
    fail("An equation is needed here, with '=' between two sides, as in y = a*x + b.", parsed_.text);
  }
  return std::move(sides_);
}

void Builder::missing_operand(std::string_view token) const {
  if (token.empty() && text_before(token).empty()) fail("The formula is empty.", token);
  if (token.empty()) fail("The formula ends too soon: a number, a name or '(' should follow.", token);
  if (token.find_first_of("+*/^)=") == std::string_view::npos) stray(token);
  fail(fmt::format("A number, a name or '(' should come before '{}'.", token), token);
}

void Builder::missing_operator(std::string_view token) const {
  if ((token.empty() || token == "=") && !brackets_.empty())
    fail("This '(' is never closed.", brackets_.back());
  if (token == ")") fail("This ')' closes no bracket.", token);
  stray(token);
}

void Builder::missing_times(std::string_view token) const {
  const std::string_view before = text_before(token);
  if (function_named(last_name_) != nullptr && last_name_.end() == before.end()) {
    fail(fmt::format("{0} needs brackets around its argument, as in {0}(x).", last_name_), last_name_);
  }
  if (token.starts_with('.')) stray(token.substr(0, 1));
  fail(fmt::format("An operator is missing. To multiply, write {}", with_times_at(extent_of(token).begin)),
       token);
}

void Builder::unknown_function(std::string_view token) const {
  std::vector<std::string> known;
  for (const Function& function : functions) known.emplace_back(function.name);
  const std::string_view bare = token.substr(token.rfind('.') + 1);  // np.exp
  std::string advice(hint_for(bare));
  if (advice.empty() && bare.size() > 2) advice = suggestion(bare, known);
  if (advice.empty()) {
    advice = fmt::format(" The functions are {}. To multiply, write {}", listed(known, known.size()),
                         with_times_at(extent_of(token).begin + token.size()));
  }
  fail(fmt::format("Unknown function '{}'.{}", token, advice), token);
}

void Builder::stray(std::string_view token) const {
  const auto byte = static_cast<unsigned char>(token.front());
  if (token.size() == 1 && byte >= 0x80) fail("The formula is not UTF-8 text.", token);
  if (byte < ' ') fail(fmt::format("Unexpected control character {:#04x}.", byte), token);
  fail(fmt::format("Unexpected '{}'.{}", token, hint_for(token)), token);
}

// The text near `offset` with a * put in there.
std::string Builder::with_times_at(std::size_t offset) const {
  constexpr std::size_t reach = 60;
  const std::string_view text = parsed_.text;
  std::size_t begin = offset - std::min(offset, reach);
  std::size_t end = std::min(text.size(), offset + reach);
  while (begin < offset && continues_character(text[begin])) ++begin;
  while (end < text.size() && continues_character(text[end])) ++end;
  return fmt::format("{}{}*{}{}", begin > 0 ? "…" : "", trim_end(text.substr(begin, offset - begin)),
                     text.substr(offset, end - offset), end < text.size() ? "…" : "");
}

Extent Builder::extent_of(std::string_view token) const {
  return {static_cast<std::size_t>(token.data() - parsed_.text.data()), token.size()};
}

std::string_view Builder::text_before(std::string_view token) const {
  return trim_end(std::string_view(parsed_.text).substr(0, extent_of(token).begin));
}

void Builder::fail(std::string cause, std::string_view token) const {
  throw Error(std::move(cause), parsed_.place(extent_of(token)));
}

}  // namespace thalweg::formula
