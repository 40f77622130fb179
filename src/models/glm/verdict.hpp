#pragma once
#include "models/glm/model_stepper.hpp"

namespace thalweg::glm {

/// The end of a sentence that gives a bound and what it rests on.
std::string bound_text(double error, Check::Basis basis);
std::string error_text(double error);

/// Checks the stepper's point, and gives the finished run its outcome, message and findings.
void give_verdict(GlmFit& fit, Problem& problem, ModelStepper& stepper);

/// A sentence that names the problem's redundant columns, after a space; or nothing.
std::string redundancy_text(Problem& problem);

}  // namespace thalweg::glm
