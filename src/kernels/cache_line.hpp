#pragma once
#include <cstddef>
#include <memory>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// The doubles in a line of the cache.
inline constexpr std::size_t line_doubles = 8;

/// The first entry that starts such a line. The storage needs `line_doubles` entries to spare.
inline double* line_aligned(Span storage) {
  void* start = storage.data();
  std::size_t room = storage.size_bytes();
  return static_cast<double*>(std::align(line_doubles * sizeof(double), sizeof(double), start, room));
}

}  // namespace thalweg
