#pragma once
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

namespace thalweg {

/// A number for a sentence, to `digits` significant digits: 0.0769, 640, 12500, 1.2e-9.
std::string rounded(double value, int digits = 3);

/// "1 step", "12,500 steps". The plural adds an s unless it is given.
std::string counted(std::size_t count, std::string_view noun, std::string_view plural = {});

/// "a", "a and b", "a, b and c"; past `most` names, "a, b and 7 more".
std::string listed(std::span<const std::string> names, std::size_t most = 8);

/// " Did you mean 'x'?" for the known name that is closest to a mistyped one, or nothing if none is close.
std::string suggestion(std::string_view typed, std::span<const std::string> known);

}  // namespace thalweg
