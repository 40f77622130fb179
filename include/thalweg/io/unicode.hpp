#pragma once
#include <cstddef>
#include <string>
#include <string_view>

// Text is UTF-8. Bytes that are not pass through unchanged.
namespace thalweg {

/// How many bytes at the start are valid.
std::size_t valid_utf8_prefix(std::string_view text);
/// With accents joined to their letters (NFC), so that texts that look the same are the same.
std::string composed(std::string_view text);
/// For comparing without regard to letter case or width.
std::string folded(std::string_view text);
/// Without the spaces, tabs and line ends around it.
std::string_view stripped(std::string_view text);
/// With control characters spelled out, so that a terminal shows them and does not obey them.
std::string escaped(std::string_view text);
/// In quotes for a message: escaped, and cut short if it is long.
std::string cited(std::string_view text);

}  // namespace thalweg
