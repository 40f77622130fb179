#pragma once
#include <string>

#include <thalweg/diagnosis/analysis.hpp>

// The figures of an analysis as sentences. Each ends in a space, or is empty where it does not apply.
namespace thalweg {

/// "y", or "x and y": what makes up most of a direction.
std::string mainly(const std::vector<Share>& shares);

/// "Rate 0.09 is past the limit 0.08 set by y. Each swing is 25% larger than the last."
std::string past_the_limit(const Analysis& analysis);
std::string best_rate_words(const Curvature& curvature);
std::string condition_words(const Curvature& curvature);

/// The whole message of an analysis, with `steps_needed` counted to `within`.
std::string describe(const Analysis& analysis, std::string_view method, double within);

/// Without the space at the end.
std::string finished(std::string sentences);

}  // namespace thalweg
