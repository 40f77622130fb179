#pragma once
#include <cstddef>
#include <stdexcept>
#include <string>

namespace thalweg {

/// Where bad input is. Counts start at 1; 0 means that the count does not apply.
struct Place {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;    ///< The field of a table, or the character of a line.
  std::size_t position = 0;  ///< The character (code point) of a formula.
  std::size_t length = 0;    ///< Characters at fault, from `position`.
  std::string formula;       ///< The text that `position` counts in.
};

/// The one exception that the library throws, for bad input. `what()` is the place and then the cause.
class Error : public std::runtime_error {
 public:
  explicit Error(std::string cause, Place place = {});

  const std::string& cause() const { return cause_; }
  const Place& place() const { return place_; }

 private:
  std::string cause_;
  Place place_;
};

}  // namespace thalweg
