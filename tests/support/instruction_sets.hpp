#pragma once
#include <gtest/gtest.h>
#include <hwy/targets.h>

namespace thalweg::testing {

/// Runs `body` once for each instruction set that the processor has, with the kernels held to that set.
template <class Body>
void on_every_instruction_set(const Body& body) {
  struct Restore {
    ~Restore() { hwy::SetSupportedTargetsForTest(0); }
  } const restore;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    body();
  }
}

}  // namespace thalweg::testing
