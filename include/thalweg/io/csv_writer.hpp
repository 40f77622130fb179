#pragma once
#include <string>
#include <string_view>

namespace thalweg {

/// Builds RFC 4180 text, cell by cell.
class CsvWriter {
 public:
  /// A label that a spreadsheet would run as a formula gets an apostrophe in front.
  void label(std::string_view text) { cell(spelled(text)); }
  /// The same in two steps, for a label that comes many times.
  static std::string spelled(std::string_view label);
  void cell(std::string_view spelled_label);
  /// In as many digits as read back the same. NaN is an empty cell.
  void number(double value);
  void end_row();

  /// The text so far. The writer goes on from empty.
  std::string take();

 private:
  void begin_cell();

  std::string text_;
  std::size_t cells_in_row_ = 0;
  bool row_is_blank_ = true;
};

}  // namespace thalweg
