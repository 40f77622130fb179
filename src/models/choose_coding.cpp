#include "models/choose_coding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <utility>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/io/unicode.hpp>

#include "models/levels.hpp"
#include "models/match_coding.hpp"

namespace thalweg {
namespace {

constexpr std::size_t few_values = 20;

bool names(const Table& table, std::span<const std::string> list, const Column& column) {
  return std::ranges::any_of(list, [&](const std::string& name) { return table.find(name) == &column; });
}

// As R and pandas write them.
bool numbers_the_rows(const Column& column, const Ranks& ranks) {
  if (column.position != 1 || !column.unnamed || column.kind != ColumnKind::number || column.gaps > 0)
    return false;
  return !ranks.any(std::ranges::any_of(
      column.values, [](double value) { return value < 0 || value != std::floor(value); }));
}

std::string reason_to_leave_out(const Table& table, const Column& column, const DesignOptions& options,
                                const Ranks& ranks) {
  if (numbers_the_rows(column, ranks)) return "it has no name, and numbers the rows";
  if (column.gaps == table.total_rows) return "it is empty";
  if (2 * column.gaps > table.total_rows)
    return fmt::format("{} of {} rows are gaps", column.gaps, table.total_rows);
  if (2 * column.levels.size() > table.total_rows && !names(table, options.categorical, column)) {
    return fmt::format("{} in {}, such as {}", counted(column.levels.size(), "different text"),
                       counted(table.total_rows, "row"), cited(column.levels.front()));
  }
  return {};
}

void add_named_features(const Table& table, const DesignOptions& options, const Column* target,
                        const Column* weights, const Ranks& ranks, Coding& coding) {
  std::vector<bool> taken(table.columns.size());
  for (const std::string& name : options.features) {
    const Column& column = table.column(name);
    const char* clash = &column == target                       ? "--target"
                        : names(table, options.drop, column)    ? "--drop"
                        : taken[&column - table.columns.data()] ? "again in --features"
                                                                : nullptr;
    if (clash)
      throw Error(fmt::format("Column {} is named in --features and {}.", cited(column.name), clash));
    taken[&column - table.columns.data()] = true;
    coding.features.push_back(feature_from(column, ranks));
  }
  for (const std::string& name : options.categorical) {
    const Column* column = table.find(name);
    if (column != target && (!column || column == weights || !taken[column - table.columns.data()])) {
      throw Error(fmt::format("--categorical names {}, which is not among the --features.", cited(name)));
    }
  }
}

std::vector<std::int32_t> choose_indices(const Table& table, const DesignOptions& options) {
  const auto labels = std::ranges::count_if(
      options.categorical, [&](const std::string& name) { return table.find(name) != nullptr; });
  if (!options.weights.empty() || labels != std::ssize(options.categorical)) {
    throw Error("A LIBSVM file has no column of weights, and only its label can be --categorical.",
                {.file = table.file});
  }
  const std::vector<std::int32_t>& all = table.sparse_indices;
  std::vector<bool> wanted(all.size(), options.features.empty());
  for (const auto* list : {&options.features, &options.drop}) {
    for (const std::string& name : *list) {
      const double index = parse_number(name).value_or(-1);
      const auto place = std::lower_bound(all.begin(), all.end(), index);
      if (place == all.end() || *place != index) {
        throw Error(
            fmt::format("There is no feature {}. Those of a LIBSVM file go by their indices.", cited(name)),
            {.file = table.file});
      }
      wanted[place - all.begin()] = list == &options.features;
    }
  }
  std::vector<std::int32_t> chosen;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (wanted[i]) chosen.push_back(all[i]);
  }
  return chosen;
}

// They may be meant to differ, as grades a and A can, so they are only pointed out.
void note_lookalikes(const std::string& name, std::span<const std::string> levels, TableUse& use) {
  std::unordered_map<std::string, const std::string*> seen;
  for (const std::string& level : levels) {
    std::string key = folded(level);
    if (key.ends_with('.')) key.pop_back();
    if (const auto [first, is_new] = seen.emplace(key, &level); !is_new) {
      use.notes.push_back(
          fmt::format("In column {}, {} and {} count as different, though they differ only in "
                      "letter case, width or a final period.",
                      cited(name), cited(*first->second), cited(level)));
      return;
    }
  }
}

[[noreturn]] void refuse_target(const Table& table, const Column& target, std::string_view why) {
  throw Error(fmt::format("The target {} {}", cited(target.name), why),
              {.file = table.file, .column = target.position});
}

// Returns whether the numbers are classes, and if so makes them levels.
bool numbers_to_classes(Table& table, Column& target, std::span<const std::size_t> rows,
                        const DesignOptions& options, const Ranks& ranks, TableUse& use) {
  const bool named = names(table, options.categorical, target);
  const bool asked = named || options.target_kind == TargetKind::classes;
  const Vector values = distinct_values(target, rows, asked ? most_classes : few_values, ranks);
  const bool whole = std::ranges::all_of(values, [](double value) { return value == std::floor(value); });
  if (asked && !named && values.size() > 2 && (!whole || values.size() > few_values)) {
    refuse_target(table, target,
                  "looks like a quantity, and this model needs classes. Choose another model, or name "
                  "the target in --categorical to make each value a class.");
  }
  if (asked || (values.size() == 2 && options.target_kind == TargetKind::automatic)) {
    turn_into_levels(target, values);
    return true;
  }
  if (whole && values.size() > 1 && values.size() <= few_values && target.kind == ColumnKind::number) {
    use.notes.push_back(
        fmt::format("The target has only {} whole values. To treat them as classes, give --categorical {}.",
                    values.size(), cited(target.name)));
  }
  return false;
}

}  // namespace

ColumnChoice columns_for(const DesignOptions& options) {
  ColumnChoice choice{.only = options.features, .skip = options.drop, .as_text = options.categorical};
  if (!options.target.empty()) choice.needed.push_back(options.target);
  if (!options.weights.empty()) {
    choice.needed.push_back(options.weights);
    choice.as_numbers.push_back(options.weights);
  }
  return choice;
}

Column& writable(Table& table, const Column& column) { return table.columns[&column - table.columns.data()]; }

const Column& target_column(const Table& table, const DesignOptions& options) {
  if (!options.target.empty()) return table.column(options.target);
  if (table.sparse) return table.columns.front();
  throw Error(fmt::format("Name the column to fit with --target. The columns are {}.",
                          escaped(listed(table.names, 20))),
              {.file = table.file});
}

Coding choose_features(const Table& table, const DesignOptions& options, const Ranks& ranks, TableUse& use) {
  const Column& target = target_column(table, options);
  if (names(table, options.drop, target)) refuse_target(table, target, "is also named in --drop.");
  Coding coding{.target = target.name, .spelling = table.spelling};
  if (table.sparse) {
    coding.sparse_indices = choose_indices(table, options);
    return coding;
  }
  const Column* weights = options.weights.empty() ? nullptr : table.find(options.weights);
  if (weights == &target) refuse_target(table, target, "is also named as the --weights.");
  if (!options.features.empty()) {
    add_named_features(table, options, &target, weights, ranks, coding);
    return coding;
  }
  for (const Column& column : table.columns) {
    if (&column == &target || &column == weights) continue;
    const bool stray_separator = column.gaps == table.total_rows && column.position == table.names.size() &&
                                 column.name == std::to_string(column.position);
    if (std::string reason = reason_to_leave_out(table, column, options, ranks); reason.empty()) {
      coding.features.push_back(feature_from(column, ranks));
    } else if (!stray_separator) {
      use.columns_left_out.push_back({column.name, std::move(reason)});
    }
  }
  return coding;
}

void choose_levels(const Table& table, std::span<const std::size_t> rows, const DesignOptions& options,
                   const Ranks& ranks, Coding& coding, TableUse& use) {
  bool has_constant = options.intercept;
  for (Feature& feature : coding.features) {
    if (const std::string& note = table.column(feature.name).note; !note.empty()) use.notes.push_back(note);
    if (feature.kind == ColumnKind::date) {
      use.notes.push_back(
          fmt::format("Column {} holds dates, counted in days since 1970.", cited(feature.name)));
    }
    if (feature.kind != ColumnKind::text) continue;
    feature.levels = sorted_levels(table.column(feature.name), rows, ranks);
    note_lookalikes(feature.name, feature.levels, use);
    if (feature.width() > 0) {
      feature.has_baseline = std::exchange(has_constant, true);
      continue;
    }
    if (options.features.empty()) {
      use.columns_left_out.push_back({feature.name, "it is constant"});
    } else {
      use.notes.push_back(fmt::format("Column {} is constant, so it has no parameter.", cited(feature.name)));
    }
  }
  if (options.features.empty())
    std::erase_if(coding.features, [](const Feature& one) { return one.width() == 0; });
  if (coding.width() > 0) return;
  std::vector<std::string> reasons;
  for (const LeftOutColumn& column : use.columns_left_out)
    reasons.push_back(fmt::format("{} ({})", cited(column.name), column.reason));
  throw Error(fmt::format("There is no column to fit {} with.{}", cited(coding.target),
                          reasons.empty() ? ""
                                          : fmt::format(" Left out were {}; --features keeps a column.",
                                                        listed(reasons))),
              {.file = table.file});
}

void choose_classes(Table& table, std::span<const std::size_t> rows, const DesignOptions& options,
                    const Ranks& ranks, Coding& coding, TableUse& use) {
  Column& target = writable(table, table.column(coding.target));
  const bool named = names(table, options.categorical, target);
  if (target.kind != ColumnKind::text && !numbers_to_classes(table, target, rows, options, ranks, use))
    return;
  if (options.target_kind == TargetKind::quantity && !named) table.numbers(target.name);
  if (target.levels.size() <= most_classes) coding.classes = sorted_levels(target, rows, ranks);
  const std::size_t count = coding.classes.size();
  if (count == 0 || (!named && count > few_values && 2 * count > table.total_rows)) {
    refuse_target(
        table, target,
        fmt::format("has too many different values to be classes: over half of its rows, or over {}. "
                    "If it is a quantity, mend or mark (--missing) the cells that are not numbers.",
                    most_classes));
  }
  if (count == 1) {
    refuse_target(table, target,
                  fmt::format("is {} in every row that is used, so there are no classes to tell apart.",
                              cited(coding.classes[0])));
  }
  note_lookalikes(target.name, coding.classes, use);
}

}  // namespace thalweg
