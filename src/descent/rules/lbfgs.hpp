#pragma once
#include <memory>

#include <thalweg/descent/lbfgs_memory.hpp>

#include "descent/sample_stepper.hpp"

namespace thalweg {

/// L-BFGS (Nocedal, 1980): BFGS from the last ten moves alone, starting at each step from the identity
/// times s·y / y·y. With `units`, it works on the parameters divided by them. With
/// hundreds of parameters it keeps only `pairs` moves, which must be no more than ten.
std::unique_ptr<SampleStepper> make_lbfgs(Sampler& sampler, const Sample& from, Vector units = {},
                                          std::size_t pairs = LbfgsMemory::default_pairs);

}  // namespace thalweg
