#pragma once
#include <memory>

#include "descent/sample_stepper.hpp"

namespace thalweg {

/// L-BFGS (Nocedal, 1980): BFGS from the last ten moves alone, starting at each step from the identity
/// times s·y / y·y. With `units`, it works on the parameters divided by them.
std::unique_ptr<SampleStepper> make_lbfgs(Sampler& sampler, const Sample& from, Vector units = {});

}  // namespace thalweg
