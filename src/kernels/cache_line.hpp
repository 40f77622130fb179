#pragma once
#include <cstddef>
#include <memory>
#include <vector>

namespace thalweg {

inline constexpr std::size_t line_bytes = 64;
/// The doubles in a line of the cache.
inline constexpr std::size_t line_doubles = line_bytes / sizeof(double);

/// The first entry that starts such a line. The storage needs a line to spare.
template <class T>
T* line_aligned(std::vector<T>& storage) {
  void* start = storage.data();
  std::size_t room = storage.size() * sizeof(T);
  return static_cast<T*>(std::align(line_bytes, sizeof(T), start, room));
}

}  // namespace thalweg
