#pragma once
#include <thalweg/minimize/minimize.hpp>

#include "minimize/evidence.hpp"

namespace thalweg {

/// Sets the outcome, the message and the diagnosis of a result that comes from `Descent::finish`.
/// The order is `diverged`, then `converged`, and else what the loop said, with the reason.
void pass_verdict(const Evidence& evidence, Result& result);

}  // namespace thalweg
