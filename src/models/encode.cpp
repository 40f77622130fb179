#include "models/encode.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "base/huge_pages.hpp"
#include "models/levels.hpp"
#include "models/match_coding.hpp"

namespace thalweg {
namespace {

using Rows = std::span<const std::size_t>;

// The codes of a column's levels, once it is sure that the rows hold no unknown one.
Vector checked_codes(const Table& table, const Column& column, std::span<const std::string> known, Rows rows,
                     std::string_view noun) {
  Vector codes = level_codes(column, known);
  if (std::ranges::none_of(codes, [](double code) { return std::isnan(code); })) return codes;
  for (const std::size_t row : rows) {
    const auto level = static_cast<std::size_t>(column.values[row]);
    if (!std::isnan(codes[level])) continue;
    const std::string& text = column.levels[level];
    std::string help = suggestion(text, known);
    if (help.empty()) help = fmt::format(" It saw {}.", listed(known));
    // To drop the rows of a whole class is no remedy.
    if (noun != "class") help += fmt::format(" To treat such rows as gaps, give --missing {}.", cited(text));
    throw Error(fmt::format("Column {} has the {} {}, which training never saw.{}", cited(column.name), noun,
                            cited(text), escaped(help)),
                table.place(row, column));
  }
  return codes;
}

/// A feature's column in the table, and where it goes in the matrix.
struct Route {
  const Column* column = nullptr;
  std::size_t first = 0;
  std::size_t width = 0;
  std::size_t first_coded_level = 0;
  Vector codes;

  bool is_text() const { return column->kind == ColumnKind::text; }
  std::size_t level(std::size_t row) const {
    return static_cast<std::ptrdiff_t>(codes[static_cast<std::ptrdiff_t>(column->values[row])]);
  }
  /// A row at the baseline has none.
  bool has_entry(std::size_t row) const { return !is_text() || level(row) >= first_coded_level; }
  std::size_t place(std::size_t row) const {
    return is_text() ? first + level(row) - first_coded_level : first;
  }
};

std::vector<Route> routes_of(const Table& table, const Coding& coding, Rows rows) {
  std::vector<Route> routes;
  std::size_t first = 0;
  for (const Column* column : feature_columns(table, coding)) {
    const Feature& feature = coding.features[routes.size()];
    Route& route = routes.emplace_back(Route{column, first, feature.width(), feature.first_coded_level()});
    if (route.is_text()) route.codes = checked_codes(table, *column, feature.levels, rows, "level");
    first += feature.width();
  }
  return routes;
}

void for_each_range(std::size_t size, std::size_t cost_of_each, FunctionRef<void(Range)> body) {
  const std::size_t parts = part_count(size * cost_of_each);
  parallel_for(parts, [&](std::size_t part) { body(part_of(size, parts, part)); });
}

bool can_stay_in_place(const std::vector<Route>& routes) {
  return !routes.empty() && std::ranges::none_of(routes, &Route::is_text) &&
         std::ranges::is_sorted(routes, {}, &Route::column);
}

// Closes the rows up within each column, and then the columns within the block.
void compact_in_place(Table& table, const std::vector<Route>& routes, Rows rows, DesignRows& out) {
  if (rows.size() < table.rows) {
    for_each_range(routes.size(), rows.size(), [&](Range range) {
      for (std::size_t j = range.begin; j < range.end; ++j) {
        const Span values = routes[j].column->values;
        for (std::size_t i = 0; i < rows.size(); ++i) values[i] = values[rows[i]];
      }
    });
  }
  const std::size_t first = routes.front().column - table.columns.data();
  for_each_range(rows.size(), routes.size(), [&](Range range) {
    for (std::size_t j = 0; j < routes.size(); ++j) {
      const double* from = routes[j].column->values.data();
      double* to = table.block.column(first + j).data();
      if (from != to) std::copy(from + range.begin, from + range.end, to + range.begin);
    }
  });
  for (std::size_t c = 0; c < table.columns.size(); ++c) {
    if (c < first || c >= first + routes.size()) table.block.release(table.block.column(c));
  }
  out.block = std::move(table.block);
  out.dense = out.block.view(rows.size(), first + routes.size()).middle_columns(first, routes.size());
}

void make_dense_room(const Table& table, std::size_t rows, std::size_t width, DesignRows& out) {
  constexpr std::size_t most_added_cells = std::size_t{1} << 30;
  if (rows * width > rows * table.columns.size() + most_added_cells) {
    throw Error(
        fmt::format("This model needs dense rows, and {} by {} would take over 8 GB more than the table. "
                    "Use fewer levels or features.",
                    counted(rows, "row"), counted(width, "column")),
        {.file = table.file});
  }
  out.block = ColumnBlock(rows, width);
  out.dense = out.block.view(rows, width);
}

// The columns of levels hold zeros before.
void fill_columns(const Route& route, Rows rows, ColumnBlock& block) {
  const double* values = route.column->values.data();
  if (!route.is_text()) {
    std::ranges::transform(rows, block.column(route.first).begin(),
                           [=](std::size_t row) { return values[row]; });
  } else if (route.width > 0) {
    // A row at the baseline writes a zero, since a branch here would often be mispredicted.
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t level = route.level(rows[i]);
      const std::size_t baseline = level < route.first_coded_level;
      constexpr std::array<double, 2> entries{1, 0};
      block.column(route.first + level + baseline - route.first_coded_level)[i] = entries[baseline];
    }
  }
}

void fill_dense(Table& table, const std::vector<Route>& routes, Rows rows, TableFate fate, DesignRows& out) {
  const ThreadLimit threads(part_count(routes.size() * rows.size()));
  parallel_for(routes.size(), [&](std::size_t j) {
    fill_columns(routes[j], rows, out.block);
    if (fate == TableFate::used_up) table.block.release(routes[j].column->values);
  });
}

// A column of numbers keeps its zeros, so that a solver can centre it.
SparseMatrix sparse_of(const std::vector<Route>& routes, Rows rows, std::size_t width) {
  SparseMatrix matrix{.rows = rows.size(), .columns = width};
  resize_large(matrix.starts, rows.size() + 1);
  for (const Route& route : routes) {
    for (std::size_t i = 0; i < rows.size(); ++i) matrix.starts[i + 1] += route.has_entry(rows[i]) ? 1 : 0;
  }
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  resize_large(matrix.indices, matrix.starts.back());
  resize_large(matrix.values, matrix.starts.back());
  for_each_range(rows.size(), routes.size(), [&](Range range) {
    std::size_t entry = matrix.starts[range.begin];
    for (const std::size_t row : rows.subspan(range.begin, range.size())) {
      for (const Route& route : routes) {
        if (!route.has_entry(row)) continue;
        matrix.indices[entry] = static_cast<std::int32_t>(route.place(row));
        matrix.values[entry++] = route.is_text() ? 1 : route.column->values[row];
      }
    }
  });
  return matrix;
}

// An index that the coding lacks is passed over: training saw only zeros there.
SparseMatrix libsvm_rows(Table& table, const Coding& coding, Rows rows, TableFate fate) {
  const std::vector<std::int32_t>& known = coding.sparse_indices;
  const bool whole = rows.size() == table.rows && known == table.sparse_indices;
  if (whole && fate == TableFate::used_up) return std::move(*table.sparse);
  std::vector<std::int32_t> places;
  for (const std::int32_t index : table.sparse_indices) {
    const auto place = std::ranges::lower_bound(known, index);
    places.push_back(
        place != known.end() && *place == index ? static_cast<std::int32_t>(place - known.begin()) : -1);
  }
  const SparseMatrix& from = *table.sparse;
  SparseMatrix matrix{.rows = rows.size(), .columns = known.size()};
  for (const std::size_t row : rows) {
    for (std::int64_t entry = from.starts[row]; entry < from.starts[row + 1]; ++entry) {
      if (places[from.indices[entry]] < 0) continue;
      matrix.indices.push_back(places[from.indices[entry]]);
      matrix.values.push_back(from.values[entry]);
    }
    matrix.starts.push_back(std::ssize(matrix.indices));
  }
  return matrix;
}

void spread(const SparseMatrix& matrix, ColumnBlock& block) {
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    for (std::int64_t entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      block.column(matrix.indices[entry])[row] = matrix.values[entry];
    }
  }
}

}  // namespace

Vector encode_levels(const Table& table, const Column& column, std::span<const std::string> known, Rows rows,
                     std::string_view noun) {
  const Route route{.column = &column, .codes = checked_codes(table, column, known, rows, noun)};
  Vector places;
  resize_large(places, rows.size());
  std::ranges::transform(rows, places.begin(),
                         [&](std::size_t row) { return static_cast<double>(route.level(row)); });
  return places;
}

bool better_sparse(const Coding& coding, std::size_t rows) {
  constexpr std::size_t small_matrix = 1'000'000;
  if (!coding.sparse_indices.empty()) return true;
  return coding.width() > 4 * coding.features.size() && rows * coding.width() > small_matrix;
}

DesignRows encode_features(Table& table, const Coding& coding, Rows rows, bool sparse, TableFate fate) {
  DesignRows out;
  const std::vector<Route> routes = routes_of(table, coding, rows);
  if (fate == TableFate::used_up && rows.size() == table.rows) {
    out.lines = std::move(table.lines);
  } else {
    resize_large(out.lines, rows.size());
    std::ranges::transform(rows, out.lines.begin(), [&](std::size_t row) { return table.lines[row]; });
  }
  if (sparse) {
    out.sparse =
        table.sparse ? libsvm_rows(table, coding, rows, fate) : sparse_of(routes, rows, coding.width());
  } else if (fate == TableFate::used_up && can_stay_in_place(routes)) {
    compact_in_place(table, routes, rows, out);
  } else {
    make_dense_room(table, rows.size(), coding.width(), out);
    if (table.sparse) spread(libsvm_rows(table, coding, rows, fate), out.block);
    fill_dense(table, routes, rows, fate, out);
  }
  return out;
}

void encode_in_blocks(const Table& table, const Coding& coding, Rows rows,
                      FunctionRef<void(const DesignRows&, Range)> take) {
  const std::vector<Route> routes = routes_of(table, coding, rows);
  const std::size_t width = coding.width();
  const std::size_t height = std::clamp<std::size_t>((48 << 10) / (width + 1), 256, 4096);
  const std::size_t parts = std::min(thread_count(), (rows.size() + height - 1) / height);
  parallel_for(parts, [&](std::size_t part) {
    const Range own = part_of(rows.size(), parts, part, height);
    DesignRows out;
    make_dense_room(table, std::min(height, own.size()), width, out);
    for (std::size_t first = own.begin; first < own.end; first += height) {
      const Rows some = rows.subspan(first, std::min(height, own.end - first));
      for (const Route& route : routes) {
        for (std::size_t j = 0; route.is_text() && j < route.width; ++j)
          std::ranges::fill(out.block.column(route.first + j), 0.0);
        fill_columns(route, some, out.block);
      }
      out.dense.rows = some.size();
      out.lines.resize(some.size());
      std::ranges::transform(some, out.lines.begin(), [&](std::size_t row) { return table.lines[row]; });
      take(out, {first, first + some.size()});
    }
  });
}

}  // namespace thalweg
