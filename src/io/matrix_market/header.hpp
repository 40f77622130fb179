#pragma once
#include <cstddef>
#include <string>
#include <string_view>

#include <thalweg/io/input_file.hpp>

namespace thalweg::matrix_market {

inline constexpr std::size_t longest_line = 1 << 16;

struct Header {
  enum class Form { coordinate, array, plain_column };
  enum class Symmetry { general, symmetric, skew };

  Form form = Form::plain_column;
  Symmetry symmetry = Symmetry::general;
  bool pattern = false;  ///< Entries have no value, and stand for 1.
  std::size_t rows = 0;  ///< Not known for a plain column.
  std::size_t columns = 1;
  std::size_t entries = 0;    ///< As stored, before any are mirrored.
  std::size_t size_line = 0;  ///< Where the line with the sizes begins, in bytes.
  std::size_t body = 0;       ///< Where the entries begin.
};

/// A file without the banner is taken for a plain column. Refuses sizes that the file cannot hold.
Header read_header(const InputFile& file);

inline bool ends_line(char letter) { return letter == '\n' || letter == '\r'; }
inline bool starts_comment(char letter) { return letter == '%' || letter == '#'; }

/// Throws an Error at the line that holds this byte.
[[noreturn]] void fail_at(const InputFile& file, std::size_t offset, std::string cause);

}  // namespace thalweg::matrix_market
