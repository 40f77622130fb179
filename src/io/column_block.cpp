#include <thalweg/io/column_block.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <new>

#include <thalweg/base/parallel.hpp>

#include "base/huge_pages.hpp"

namespace thalweg {
namespace {

// An odd number of cache lines, so that the cells of one row do not all compete for one cache set.
std::size_t stride_for(std::size_t rows) { return rows < 64 ? rows : ((rows + 7) / 8 | 1) * 8; }

}  // namespace

ColumnBlock::ColumnBlock(std::size_t rows, std::size_t columns) : rows_(rows), stride_(stride_for(rows)) {
  std::size_t bytes = stride_ * columns * sizeof(double);
  if (bytes == 0) return;
  if (bytes > huge_page / 2) bytes = (bytes + huge_page - 1) / huge_page * huge_page;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  advise_huge_pages(memory, bytes);
  values_ = {static_cast<double*>(memory), Unmap{bytes}};
}

void ColumnBlock::claim_pages() {
  const std::size_t pages = values_ ? values_.get_deleter().bytes / huge_page : 0;
  parallel_for(pages, [&](std::size_t page) { values_.get()[page * (huge_page / sizeof(double))] = 0; });
}

void ColumnBlock::release(Span column) {
  const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto begin = reinterpret_cast<std::uintptr_t>(column.data());
  const std::uintptr_t first = (begin + page - 1) / page * page;
  const std::uintptr_t last = (begin + column.size_bytes()) / page * page;
  if (first < last) madvise(reinterpret_cast<void*>(first), last - first, MADV_DONTNEED);
}

void ColumnBlock::Unmap::operator()(double* values) const { munmap(values, bytes); }

}  // namespace thalweg
