#include <thalweg/io/csv_writer.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

#include <thalweg/io/number.hpp>

namespace thalweg {
namespace {

bool could_run_as_formula(std::string_view text) {
  const std::size_t first = text.find_first_not_of(' ');
  if (first == std::string_view::npos) return false;
  return std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos && !parse_number(text);
}

}  // namespace

void CsvWriter::begin_cell() {
  if (cells_in_row_++ == 0) return;
  text_ += ',';
  row_is_blank_ = false;
}

std::string CsvWriter::spelled(std::string_view label) {
  // Spreadsheets in some regions split at semicolons and tabs too.
  const bool quoted = std::ranges::any_of(label, [](char letter) {
    return letter == ',' || letter == ';' || letter == '"' || letter == '\t' || letter == '\r' ||
           letter == '\n';
  });
  std::string text = quoted ? "\"" : "";
  if (could_run_as_formula(label)) text += '\'';
  for (const char letter : label) text.append(letter == '"' ? 2 : 1, letter);
  if (quoted) text += '"';
  return text;
}

void CsvWriter::cell(std::string_view spelled_label) {
  begin_cell();
  text_ += spelled_label;
  row_is_blank_ = row_is_blank_ && spelled_label.empty();
}

void CsvWriter::number(double value) {
  begin_cell();
  if (std::isnan(value)) return;
  append_number(text_, value);
  row_is_blank_ = false;
}

void CsvWriter::end_row() {
  // Readers skip a blank line, and the rows below it would slip.
  if (row_is_blank_) text_ += "\"\"";
  text_ += '\n';
  cells_in_row_ = 0;
  row_is_blank_ = true;
}

std::string CsvWriter::take() { return std::exchange(text_, {}); }

}  // namespace thalweg
