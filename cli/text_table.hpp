#pragma once
#include <string>
#include <string_view>
#include <vector>

namespace thalweg::cli {

/// Text with its control characters, line ends aside, made visible, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// Rows as indented lines of aligned columns: the first `left_aligned` to the left, the rest to the right.
std::string text_table(const std::vector<std::vector<std::string>>& rows, std::size_t left_aligned = 1);

}  // namespace thalweg::cli
