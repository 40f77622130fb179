#include <thalweg/models/design.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include <thalweg/base/random.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "base/huge_pages.hpp"
#include "io/packet.hpp"
#include "models/choose_coding.hpp"
#include "models/encode.hpp"
#include "models/levels.hpp"
#include "models/match_coding.hpp"

namespace thalweg {
namespace {

using Rows = std::vector<std::size_t>;

RowFilter usable_rows(const Table& table, const Coding& coding, const DesignOptions& options,
                      const Ranks& ranks) {
  const Column& target = table.column(coding.target);
  std::vector<const Column*> columns = feature_columns(table, coding);
  columns.push_back(&target);
  if (!options.weights.empty()) {
    const Column* weights = &table.column(options.weights);
    if (std::ranges::count(columns, weights) == 0) columns.push_back(weights);
  }
  return rows_without_gaps(table, columns, ranks);
}

Vector values_at(ConstSpan values, const Rows& rows) {
  Vector chosen;
  resize_large(chosen, rows.size());
  std::ranges::transform(rows, chosen.begin(), [&](std::size_t row) { return values[row]; });
  return chosen;
}

DesignRows encode(Table& table, const Coding& coding, const Rows& rows, const DesignOptions& options,
                  bool sparse, TableFate fate) {
  Vector target = coding.classes.empty()
                      ? values_at(table.numbers(coding.target), rows)
                      : encode_levels(table, table.column(coding.target), coding.classes, rows, "class");
  Vector weights = options.weights.empty() ? Vector{} : values_at(table.numbers(options.weights), rows);
  const auto negative = std::ranges::find_if(weights, [](double weight) { return weight < 0; });
  if (negative != weights.end()) {
    throw Error(
        fmt::format("The weight {} in column {} is negative.", rounded(*negative, 6), cited(options.weights)),
        table.place(rows[negative - weights.begin()], table.column(options.weights)));
  }
  DesignRows encoded = encode_features(table, coding, rows, sparse, fate);
  encoded.target = std::move(target);
  encoded.weights = std::move(weights);
  return encoded;
}

Table read_to_follow(const std::string& path, const Coding& coding, const DesignOptions& options,
                     const Ranks& ranks) {
  ColumnChoice choice = columns_for(coding);
  if (coding.sparse_indices.empty()) {
    choice.needed.push_back(coding.target);
    (coding.classes.empty() ? choice.as_numbers : choice.as_text).push_back(coding.target);
  }
  if (!options.weights.empty()) {
    choice.needed.push_back(options.weights);
    choice.as_numbers.push_back(options.weights);
  }
  Table table = read_table(path, options_for(coding, options.table), choice, ranks);
  for (const Column* column : feature_columns(table, coding)) {
    if (!column->note.empty()) table.notes.push_back(column->note);
  }
  if (table.sparse && !coding.classes.empty()) {
    Rows rows(table.rows);
    std::iota(rows.begin(), rows.end(), 0);
    const Vector labels = distinct_values(table.columns[0], rows, most_classes, ranks);
    if (labels.size() > most_classes)
      throw Error("The labels are quantities here, but were classes in training.", {.file = table.file});
    turn_into_levels(table.columns[0], labels);
  }
  return table;
}

// Selection sampling (Knuth's Algorithm S) over the rows of all ranks, so the split does not depend on
// how many there are. It takes the chosen rows out of `rows`.
Rows hold_out(Rows& rows, std::size_t total, std::size_t wanted, std::uint64_t seed, const Ranks& ranks) {
  const std::vector<std::size_t> counts = gather_items(ranks, std::vector{rows.size()});
  const std::size_t first = std::reduce(counts.begin(), counts.begin() + ranks.index());
  Random random(seed);
  Rows held, kept;
  for (std::size_t i = 0; i < first + rows.size(); ++i) {
    const bool chosen = random.below(total - i) < wanted;
    wanted -= chosen;
    if (i >= first) (chosen ? held : kept).push_back(rows[i - first]);
  }
  rows = std::move(kept);
  return held;
}

void refuse_untrained_class(const TableDesign& design, const Ranks& ranks) {
  if (design.coding.classes.empty()) return;
  Vector counts(design.coding.classes.size());
  for (const double index : design.training.target) ++counts[static_cast<std::size_t>(index)];
  ranks.sum(counts);
  const auto none = std::ranges::find(counts, 0.0);
  if (none == counts.end()) return;
  throw Error(
      fmt::format("Every row of the class {} was held out, so training never saw it. Hold out fewer rows, "
                  "or give another --seed.",
                  cited(design.coding.classes[none - counts.begin()])),
      {.file = design.file});
}

void add_validation_table(const DesignOptions& options, bool sparse, const Ranks& ranks,
                          TableDesign& design) {
  Table table = read_to_follow(options.validation_table, design.coding, options, ranks);
  const RowFilter filter = usable_rows(table, design.coding, options, ranks);
  design.validation = encode(table, design.coding, filter.kept, options, sparse, TableFate::used_up);
  design.use.rows_held_out = table.total_rows - filter.dropped;
  if (!filter.note.empty()) table.notes.push_back(filter.note);
  for (const std::string& note : table.notes)
    design.use.notes.push_back(fmt::format("In {}: {}", table.file, note));
}

void validate(const std::string& path, const DesignOptions& options) {
  if (!(options.validation_share >= 0 && options.validation_share < 1)) {
    throw Error(fmt::format("The share of rows to hold out must be between 0 and 1, but is {}.",
                            options.validation_share));
  }
  if (options.validation_share > 0 && !options.validation_table.empty()) {
    throw Error("Give a share of rows to hold out, or a table to validate on, but not both.");
  }
  if (path == "-" && options.validation_table == "-")
    throw Error("Only one table can come from standard input.");
}

}  // namespace

std::size_t Coding::width() const {
  std::size_t total = sparse_indices.size();
  for (const Feature& feature : features) total += feature.width();
  return total;
}

std::vector<std::string> Coding::names() const {
  std::vector<std::string> all;
  for (const std::int32_t index : sparse_indices) all.push_back(std::to_string(index));
  for (const Feature& feature : features) {
    if (feature.kind != ColumnKind::text) all.push_back(feature.name);
    for (std::size_t i = feature.first_coded_level(); i < feature.levels.size(); ++i)
      all.push_back(feature.name + "=" + feature.levels[i]);
  }
  return all;
}

TableDesign read_design(const std::string& path, const DesignOptions& options, const Ranks& ranks) {
  validate(path, options);
  Table table = options.coding ? read_to_follow(path, *options.coding, options, ranks)
                               : read_table(path, options.table, columns_for(options), ranks);
  TableDesign design{.file = table.file, .use = {.notes = table.notes}};
  TableUse& use = design.use;
  design.coding = options.coding ? *options.coding : choose_features(table, options, ranks, use);
  RowFilter filter = usable_rows(table, design.coding, options, ranks);
  use.rows_dropped = filter.dropped;
  use.rows_used = table.total_rows - filter.dropped;
  if (!filter.note.empty()) use.notes.push_back(filter.note);
  if (!options.coding) {
    choose_classes(table, filter.kept, options, ranks, design.coding, use);
    choose_levels(table, filter.kept, options, ranks, design.coding, use);
  }

  const bool sparse = !options.dense_only && better_sparse(design.coding, use.rows_used);
  if (options.validation_share > 0) {
    use.rows_held_out = std::llround(options.validation_share * static_cast<double>(use.rows_used));
    if (use.rows_held_out == 0 || use.rows_held_out == use.rows_used) {
      throw Error(fmt::format("A share of {} of {} leaves none to {} on.", options.validation_share,
                              counted(use.rows_used, "row"), use.rows_held_out == 0 ? "validate" : "train"),
                  {.file = table.file});
    }
    const Rows held = hold_out(filter.kept, use.rows_used, use.rows_held_out, options.seed, ranks);
    design.validation = encode(table, design.coding, held, options, sparse, TableFate::kept);
    use.rows_used -= use.rows_held_out;
  }
  design.training = encode(table, design.coding, filter.kept, options, sparse, TableFate::used_up);
  if (design.validation && !options.coding) refuse_untrained_class(design, ranks);
  if (!options.validation_table.empty()) add_validation_table(options, sparse, ranks, design);
  return design;
}

}  // namespace thalweg
