#pragma once
#include <thalweg/base/stopwatch.hpp>

#include "models/glm/held_out.hpp"

// The three ways to run a fit. `options` are the problem's own, with any hooks added.
namespace thalweg::glm {

/// `fit_glm`, where with `positive` no coefficient but an intercept may be negative.
GlmFit fit_model(const Observations& data, const GlmOptions& options, bool positive);

GlmFit fit_by_default(Problem& problem, const Options& options, Stopwatch clock);
/// Through `minimize`, in the user's units.
GlmFit fit_by_named_method(Problem& problem, Options options);
GlmFit fit_by_batches(Problem& problem, HeldOut* held_out, Stopwatch clock);

}  // namespace thalweg::glm
