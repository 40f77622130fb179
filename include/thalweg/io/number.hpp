#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace thalweg {

/// The finite number that the whole text spells with a decimal point, spaces around it aside.
std::optional<double> parse_number(std::string_view text);

/// Appends the shortest text that reads back as the same number.
void append_number(std::string& out, double value);
std::string number_text(double value);

}  // namespace thalweg
