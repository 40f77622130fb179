#pragma once
#include <atomic>
#include <cstddef>
#include <cstdlib>
#include <new>

// Counts calls of `new`, by replacing it. Include this in just one file of a test program.
namespace thalweg::testing {
inline std::atomic<std::size_t> allocations = 0;
}

// Under a sanitiser these would hide its own checks, so there the count stays at zero.
#ifndef __SANITIZE_ADDRESS__
void* operator new(std::size_t bytes) {
  ++thalweg::testing::allocations;
  return std::malloc(bytes);
}
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  ++thalweg::testing::allocations;
  return std::aligned_alloc(static_cast<std::size_t>(alignment), bytes);
}
#endif
