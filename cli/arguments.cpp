#include "arguments.hpp"

#include <fmt/core.h>

#include <cmath>

#include <thalweg/base/error.hpp>
#include <thalweg/formula/formula.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

namespace thalweg::cli {

std::vector<std::string> Arguments::all(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::vector<std::string>{} : found->second;
}

std::optional<std::string> Arguments::text(std::string_view name) const {
  if (!has(name)) return {};
  return all(name).back();
}

std::optional<double> Arguments::number(std::string_view name) const {
  if (!has(name)) return {};
  return number_from(*text(name), name);
}

std::optional<std::size_t> Arguments::count(std::string_view name, std::size_t least) const {
  const auto value = number(name);
  if (!value) return {};
  if (*value != std::floor(*value) || *value < static_cast<double>(least) || *value > 0x1p53) {
    throw Error(
        fmt::format("{} needs a whole number from {} to 2^53, but got '{}'.", name, least, *text(name)));
  }
  return static_cast<std::size_t>(*value);
}

std::vector<std::string> Arguments::list(std::string_view name) const {
  std::vector<std::string> items;
  for (const std::string& value : all(name)) {
    std::size_t begin = 0;
    int depth = 0;
    bool quoted = false;
    for (std::size_t i = 0; i <= value.size(); ++i) {
      if (value[i] == '`') quoted = !quoted;
      if (!quoted) depth += static_cast<int>(value[i] == '(') - static_cast<int>(value[i] == ')');
      if (i < value.size() && (value[i] != ',' || quoted || depth > 0)) continue;
      items.push_back(unquoted(value.substr(begin, i - begin)));
      if (items.back().empty()) throw Error(fmt::format("{} has an empty item in '{}'.", name, value));
      begin = i + 1;
    }
  }
  return items;
}

Vector Arguments::numbers(std::string_view name) const {
  Vector values;
  for (const std::string& item : list(name)) values.push_back(number_from(item, name));
  return values;
}

void Arguments::refuse(const std::vector<std::string_view>& names, std::string_view when) const {
  for (const std::string_view name : names) {
    if (has(name)) throw Error(fmt::format("{} does not apply {}.", name, when));
  }
}

double number_from(std::string_view text, std::string_view option) {
  if (const auto plain = parse_number(text)) return *plain;
  try {
    if (const double value = constant_value(text); std::isfinite(value)) return value;
  } catch (const Error&) {
    // The message below says it better than a place in a formula would.
  }
  const bool comma = text.find(',') != std::string_view::npos;
  throw Error(fmt::format("{} needs a finite number, but got '{}'.{}", option, text,
                          comma ? " Write it with a decimal point and no commas." : ""));
}

std::string unquoted(std::string_view text) {
  text = stripped(text);
  if (text.size() >= 2 && text.front() == '`' && text.back() == '`') text = text.substr(1, text.size() - 2);
  return std::string(text);
}

}  // namespace thalweg::cli
