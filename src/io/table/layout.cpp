#include "io/table/layout.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "io/table/libsvm.hpp"
#include "io/table/repeated_header.hpp"
#include "io/table/sample.hpp"
#include "io/table/splitter.hpp"

namespace thalweg::tables {
namespace {

constexpr std::size_t head_bytes = 64 << 10;
constexpr std::size_t head_lines = 30;

// Whole lines from the start: enough to hold the titles, the header and some rows.
std::string_view read_head(const Source& source, const TableOptions& options, std::string& buffer) {
  for (std::size_t reach = head_bytes;; reach *= 4) {
    if (reach >= source.size()) return source.lines({0, source.size()}, buffer);
    const std::string_view text = source.bytes({0, reach}, buffer);
    if (holds_head(text, options) || reach >= longest_row) {
      const std::size_t last = text.find_last_of("\r\n", text.size() - 2);
      if (last == std::string_view::npos) refuse_long_row(source.name(), 1);
      return text.substr(0, next_line(text, last));
    }
  }
}

void check_encoding(std::string_view head, const std::string& file) {
  const std::size_t valid = valid_utf8_prefix(head);
  if (valid < head.size())
    refuse_encoding({.file = file, .line = 1 + count_line_ends(head.substr(0, valid))});
  if (head.substr(0, 2).find('\0') != std::string_view::npos) refuse_encoding({.file = file, .line = 1});
}

void pass_line(std::string_view head, Layout& layout) {
  layout.begin = std::min(next_line(head, layout.begin), head.size());
  ++layout.first_line;
}

// Excel's first line "sep=;".
std::optional<char> take_separator_line(std::string_view head, Layout& layout) {
  const std::string_view line = head.substr(layout.begin);
  if (!line.starts_with("sep=") || line.size() < 6 || !is_line_end(line[5])) return {};
  pass_line(head, layout);
  return line[4];
}

std::vector<std::string> expected_names(const ColumnChoice& choice) {
  std::vector<std::string> names;
  for (const auto* list : {&choice.only, &choice.skip, &choice.needed, &choice.as_text, &choice.as_numbers}) {
    for (const std::string& name : *list) names.push_back(folded(trimmed(name)));
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> header_cells(const Sample& sample, const RowRoles& roles, std::string_view text) {
  std::vector<std::string> cells = sample.rows[*roles.header].cells;
  // NumPy writes "# x y", and R leaves the column of its quoted row names unnamed.
  if (cells[0] == "#" && cells.size() > 1 && is_spaces(sample.separator)) {
    cells.erase(cells.begin());
  } else if (cells[0].starts_with("# ") && !cells[0].starts_with("# of ")) {
    cells[0].erase(0, 2);
  }
  const SampleRow& last = sample.rows.back();
  if (cells.size() + 1 == sample.width && last.extent() == sample.width && text[last.begin] == '"' &&
      last.kinds[0] == CellKind::number) {
    cells.insert(cells.begin(), "");
  }
  return cells;
}

void name_columns(std::vector<std::string> cells, std::span<const SampleRow> data, Layout& layout) {
  std::size_t filled = 0;
  for (const SampleRow& row : data) filled = std::max(filled, row.extent());
  layout.fewest_cells = cells.size();
  while (layout.fewest_cells > filled && cells[layout.fewest_cells - 1].empty()) --layout.fewest_cells;

  std::map<std::string, std::size_t> uses;
  for (std::string& cell : cells) ++uses[cell = composed(cell)];
  for (std::size_t c = 0; c < cells.size(); ++c) {
    const std::string position = std::to_string(c + 1);
    layout.unnamed.push_back(cells[c].empty() ||
                             cells[c] == fmt::format("Unnamed: {}", c));  // As pandas names it.
    if (cells[c].empty()) {
      cells[c] = uses.contains(position) ? "column " + position : position;
    } else if (uses[cells[c]] > 1) {
      cells[c] += twin_suffix(c + 1);
    }
  }
  layout.names = std::move(cells);
}

void note_skipped_rows(const Sample& sample, const RowRoles& roles, Layout& layout) {
  if (const std::size_t titles = roles.header.value_or(roles.first_data); titles > 0) {
    layout.notes.push_back(fmt::format("The table starts on line {}, below {} of titles.",
                                       sample.rows[titles].line, counted(titles, "line")));
  }
  if (roles.units_row) {
    layout.notes.push_back(fmt::format("Line {} holds no numbers, and was skipped as a row of units.",
                                       sample.rows[*roles.header + 1].line));
  }
}

void lay_out_cells(std::string_view text, std::optional<char> separator, const TableOptions& options,
                   const ColumnChoice& choice, const std::string& file, Layout& layout) {
  Sample sample = separator ? take_sample(text, *separator, layout.first_line, layout.rules)
                            : best_sample(text, layout.first_line, layout.rules);
  if (sample.rows.empty()) throw Error("The file holds no table: it is empty.", {.file = file});
  if (sample.width > most_columns) {
    throw Error(fmt::format("The table is wider than the limit of {}.", counted(most_columns, "column")),
                {.file = file});
  }
  const std::vector<std::string> expected = expected_names(choice);
  RowRoles roles = find_roles(sample, options.header, expected);
  const SampleRow& top = sample.rows[0];
  const bool lone_name = top.cells.size() == 1 && std::ranges::binary_search(expected, folded(top.cells[0]));
  if (!separator && !roles.header && lone_name && sample.width > 1) {
    // One column, whose cells hold commas or spaces.
    return lay_out_cells(text, no_separator, options, choice, file, layout);
  }
  if (!roles.header && !options.header) refuse_header_in_sample(sample, expected, file);

  const auto data = std::span(sample.rows).subspan(roles.first_data);
  name_columns(roles.header ? header_cells(sample, roles, text)
                            : std::vector<std::string>(std::max<std::size_t>(sample.width, 1)),
               data, layout);
  note_skipped_rows(sample, roles, layout);
  layout.separator = sample.separator;
  layout.has_header = roles.header.has_value();
  if (!roles.header) layout.unnamed.assign(layout.names.size(), false);
  // The last row of the sample may be cut short inside a quoted cell.
  const SampleRow& last = sample.rows.back();
  layout.sample_end = layout.begin + (last.well_quoted || data.empty() ? last.end : last.begin);
  const std::size_t skipped = roles.first_data == 0 ? 0 : sample.rows[roles.first_data - 1].end;
  layout.first_line += count_line_ends(text.substr(0, skipped));
  layout.begin += skipped;
}

CellRules rules_of(const TableOptions& options) {
  CellRules rules{.year_first = (options.date_order ? options.date_order : options.in_training.date_order) ==
                                DateOrder::year_first};
  for (const std::string& text : options.missing) rules.add_gap(text);
  for (const std::string& text : options.in_training.missing) rules.add_gap(text);
  return rules;
}

}  // namespace

Layout find_layout(const Source& source, const TableOptions& options, const ColumnChoice& choice) {
  std::string buffer;
  const std::string_view head = read_head(source, options, buffer);
  check_encoding(head, source.name());
  Layout layout{.rules = rules_of(options)};
  if (head.starts_with("\ufeff")) layout.begin = 3;
  while (layout.first_line <= options.skip_lines && layout.begin < head.size()) pass_line(head, layout);
  const std::optional<char> declared = take_separator_line(head, layout);
  const std::string_view text = head.substr(layout.begin);
  layout.format = options.format.value_or(looks_like_libsvm(text) ? TableFormat::libsvm : TableFormat::csv);
  if (layout.format == TableFormat::csv) {
    lay_out_cells(text, options.separator ? options.separator : declared, options, choice, source.name(),
                  layout);
  } else if (options.separator || options.header == true || options.decimal_mark == ',' ||
             options.date_order) {
    throw Error("A LIBSVM file has no header, separator, decimal comma or dates to set.",
                {.file = source.name()});
  }
  layout.begin = std::min(layout.begin, source.size());
  layout.sample_end = std::min(layout.sample_end, source.size());
  return layout;
}

std::string twin_suffix(std::size_t position) { return fmt::format(" (column {})", position); }

bool holds_head(std::string_view text, const TableOptions& options) {
  return count_line_ends(text) > head_lines + options.skip_lines + 1;
}

void refuse_name(std::span<const std::string> names, std::string_view name, const std::string& file) {
  std::string help = suggestion(name, names);
  if (names.front() == "1" && names.back() == std::to_string(names.size())) {
    help = fmt::format(
        " No header was found, so the columns are named 1 to {}; --header takes names from the first row.",
        names.size());
  } else if (help.empty()) {
    constexpr std::size_t longest_list = 2000;
    const std::string list = listed(names, 20);
    help = fmt::format(" The columns are {}.", list.size() > longest_list ? cited(list) : list);
  }
  throw Error(fmt::format("There is no column {}.{}", cited(name), escaped(help)), {.file = file});
}

}  // namespace thalweg::tables
