#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string_view>
#include <utility>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/input_file.hpp>
#include <thalweg/io/unicode.hpp>
#include <thalweg/pde/problem.hpp>

#include "pde/statements.hpp"

namespace thalweg::pde {
namespace {

constexpr std::size_t most_bytes = 100'000;

const std::vector<std::string>& known_keys() {
  static const std::vector<std::string> keys{"unknowns", "equations", "conditions", "periodic",
                                             "data",     "domain",    "constants",  "parameters"};
  return keys;
}

// The TOML library recurses once for each part of a key such as a.b.c, with no limit. A dot that leads to
// another dot or to a quoted part may be in such a key, and the dot of a plain number hardly ever does.
void refuse_deep_keys(std::string_view text, const std::string& file) {
  constexpr std::size_t most_parts = 2'000;
  std::size_t parts = 0;
  bool after_dot = false;
  for (const unsigned char letter : text) {
    if (std::isalnum(letter) || letter >= 0x80) continue;
    if (std::string_view("_- \t").find(letter) != std::string_view::npos) continue;
    parts += after_dot && (letter == '.' || letter == '"' || letter == '\'');
    after_dot = letter == '.';
  }
  if (parts > most_parts) {
    throw Error(fmt::format("The dotted keys have over {} in all.", counted(most_parts, "part")),
                {.file = file});
  }
}

struct Entry {
  std::string name;
  const toml::node* value;
};

class ProblemFile {
 public:
  explicit ProblemFile(const std::string& path) : path_(path) {
    problem_.file = path == "-" ? "standard input" : path;
    const std::string text = read_file(path, most_bytes);
    refuse_deep_keys(text, problem_.file);
    try {
      root_ = toml::parse(text);
    } catch (const toml::parse_error& error) {
      throw Error(fmt::format("This is not valid TOML. {}. Formulas and names go in quotes.",
                              escaped(error.description())),
                  {problem_.file, error.source().begin.line, error.source().begin.column});
    }
  }

  Problem read(const TableOptions& data_options) {
    for (const auto& [key, value] : root_) {
      if (std::ranges::count(known_keys(), key.str()) > 0) continue;
      fail(value, fmt::format("Unknown key {}; the keys are {}.{}", cited(key.str()), listed(known_keys()),
                              suggestion(key.str(), known_keys())));
    }
    problem_.unknowns = statements("unknowns");
    problem_.equations = statements("equations");
    problem_.conditions = statements("conditions");
    for (const Entry& entry : section("constants")) problem_.constants.push_back(constant(entry));
    for (const Entry& entry : section("parameters")) problem_.parameters.push_back(constant(entry));
    for (const Entry& entry : section("domain")) problem_.domain.push_back(coordinate(entry));
    for (const Statement& name : statements("periodic")) make_periodic(name);
    check_frame(problem_);
    if (const toml::node* data = root_.get("data")) read_data(*data, data_options);
    check_problem(problem_);
    return std::move(problem_);
  }

 private:
  [[noreturn]] void fail(const toml::node& node, const std::string& cause) const {
    throw Error(cause, {problem_.file, node.source().begin.line});
  }

  // A list of strings, or just one.
  std::vector<Statement> statements(std::string_view key) const {
    std::vector<Statement> all;
    const auto add = [&](const toml::node& node) {
      if (!node.is_string()) fail(node, fmt::format("{} must be a list of texts in quotes.", key));
      all.push_back({node.as_string()->get(), node.source().begin.line});
    };
    const toml::node* node = root_.get(key);
    if (node == nullptr) return all;
    if (const toml::array* list = node->as_array()) {
      for (const toml::node& item : *list) add(item);
    } else {
      add(*node);
    }
    return all;
  }

  // In the order of the file.
  std::vector<Entry> section(std::string_view key) const {
    std::vector<Entry> entries;
    const toml::node* node = root_.get(key);
    if (node == nullptr) return entries;
    if (!node->is_table()) fail(*node, fmt::format("{0} must be a section that begins with [{0}].", key));
    for (const auto& [name, value] : *node->as_table()) {
      if (std::ranges::count(known_keys(), name.str()) > 0) {
        fail(value,
             fmt::format("Move {} above the first section; here it is part of [{}].", name.str(), key));
      }
      entries.push_back({std::string(name.str()), &value});
    }
    if (entries.size() > most_statements) {
      fail(*node, fmt::format("[{}] has {} entries; the limit is {}.", key, entries.size(), most_statements));
    }
    std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
      return a.value->source().begin < b.value->source().begin;
    });
    return entries;
  }

  double number(const toml::node& node, const std::string& name) const {
    if (node.is_integer()) return static_cast<double>(node.as_integer()->get());
    if (node.is_floating_point()) return node.as_floating_point()->get();
    if (!node.is_string()) fail(node, fmt::format("{} needs a number, or a formula in quotes.", cited(name)));
    try {
      return value_of(node.as_string()->get(), problem_.constants);
    } catch (const Error& error) {
      throw placed(error, problem_.file, node.source().begin.line);
    }
  }

  Constant constant(const Entry& entry) const {
    return {entry.name, number(*entry.value, entry.name), entry.value->source().begin.line};
  }

  Coordinate coordinate(const Entry& entry) const {
    const toml::array* ends = entry.value->as_array();
    if (ends == nullptr || ends->size() != 2) {
      fail(*entry.value, fmt::format("The range of {} needs two ends, such as [0, 1].", cited(entry.name)));
    }
    return {.name = entry.name,
            .low = number(ends->front(), entry.name),
            .high = number(ends->back(), entry.name),
            .line = entry.value->source().begin.line};
  }

  void make_periodic(const Statement& name) {
    const auto found = std::ranges::find(problem_.domain, name.text, &Coordinate::name);
    if (found == problem_.domain.end()) {
      throw Error(fmt::format("{} is not a coordinate of the domain.{}", cited(name.text),
                              suggestion(name.text, problem_.coordinate_names())),
                  {problem_.file, name.line});
    }
    found->periodic = true;
  }

  void read_data(const toml::node& node, const TableOptions& options) {
    if (!node.is_string()) fail(node, "data must be the name of a table, in quotes.");
    problem_.data_file = std::filesystem::path(path_).parent_path() / node.as_string()->get();
    std::error_code ignored;
    if (!std::filesystem::exists(problem_.data_file, ignored)) {
      fail(node, fmt::format("There is no file {}.", escaped(problem_.data_file)));
    }
    problem_.data = read_samples(problem_, problem_.data_file, options);
  }

  std::string path_;
  toml::table root_;
  Problem problem_;
};

}  // namespace

Problem read_problem(const std::string& path, const TableOptions& data_options) {
  return ProblemFile(path).read(data_options);
}

}  // namespace thalweg::pde
