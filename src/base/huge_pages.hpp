#pragma once
#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace thalweg {

inline constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Asks for large pages under memory that is still untouched. Filling it then takes far fewer faults.
inline void advise_huge_pages([[maybe_unused]] void* memory, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  if (std::align(huge_page, huge_page, memory, bytes))
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

/// Makes room for a list that may be very long.
template <class T>
void reserve_large(std::vector<T>& list, std::size_t size) {
  list.reserve(size);
  advise_huge_pages(list.data(), size * sizeof(T));
}

template <class T>
void resize_large(std::vector<T>& list, std::size_t size) {
  reserve_large(list, size);
  list.resize(size);
}

}  // namespace thalweg
