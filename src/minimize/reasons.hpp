#pragma once
#include "minimize/evidence.hpp"

// Why a run did not converge, and what to do, as sentences that end in a space.
namespace thalweg {

std::string why_it_diverged(const Evidence& evidence, const Measured& measured);
std::string why_it_fell_short(const Evidence& evidence, const Measured& measured);

}  // namespace thalweg
