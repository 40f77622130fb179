#include "descent/rules/compact_history.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include <thalweg/base/parallel.hpp>
#include <thalweg/kernels/vector_ops.hpp>

#include "base/huge_pages.hpp"
#include "descent/rules/history_kernel.hpp"

namespace thalweg {
namespace {

std::size_t blocks_in(std::size_t size) { return (size + history_block - 1) / history_block; }

double* allocate(std::size_t values) {
  const std::size_t alignment = values * sizeof(double) >= huge_page ? huge_page : 64;
  const std::size_t bytes = (values * sizeof(double) + alignment - 1) / alignment * alignment;
  void* memory = std::aligned_alloc(alignment, bytes);
  if (memory == nullptr) throw std::bad_alloc();
  advise_huge_pages(memory, bytes);
  return static_cast<double*>(memory);
}

}  // namespace

CompactHistory::CompactHistory(std::size_t size, std::size_t pairs)
    : size_(size),
      pairs_(pairs),
      parts_(part_count(size * 2 * pairs)),
      history_(allocate(blocks_in(size) * 2 * pairs * history_block), std::free),
      sums_(parts_, 4 * pairs) {}

double* CompactHistory::rows_of(std::size_t block) const {
  return history_.get() + block * 2 * pairs_ * history_block;
}

template <class Body>
void CompactHistory::for_blocks(const Body& body) {
  parallel_for(parts_, [&](std::size_t part) {
    const Range blocks = part_of(blocks_in(size_), parts_, part);
    for (std::size_t block = blocks.begin; block < blocks.end; ++block) {
      const std::size_t first = block * history_block;
      body(part, rows_of(block), first, std::min(history_block, size_ - first));
    }
  });
}

void CompactHistory::remember(FunctionRef<void(std::size_t, Span, Span, Span)> fill) {
  const std::size_t newest = next_;
  written_ = std::max(written_, newest + 1);
  std::ranges::fill(sums_.values(), 0);
  for_blocks([&](std::size_t part, double* rows, std::size_t first, std::size_t length) {
    alignas(64) std::array<double, history_block> gradient;
    double* move = rows + 2 * newest * history_block;
    double* change = move + history_block;
    fill(first, {move, length}, {change, length}, {gradient.data(), length});
    for (double* row : {move, change, gradient.data()}) std::fill(row + length, row + history_block, 0);
    add_inner_products(sums_.row(part).data(), rows, written_, change, gradient.data());
  });
  const Span total = sums_.row(0);
  for (std::size_t part = 1; part < parts_; ++part) add_scaled(total, 1, sums_.row(part));
  for (std::size_t i = 0; i < written_; ++i) {
    s_dot_y_[i][newest] = total[4 * i];
    s_dot_g_[i] = total[4 * i + 1];
    y_dot_y_[i][newest] = y_dot_y_[newest][i] = total[4 * i + 2];
    y_dot_g_[i] = total[4 * i + 3];
  }
  if (!all_finite(total)) {
    count_ = next_ = written_ = 0;
  } else if (s_dot_y_[newest][newest] > 0 && std::isnormal(y_dot_y_[newest][newest])) {
    next_ = (next_ + 1) % pairs_;
    count_ = std::min(count_ + 1, pairs_);
  } else {
    count_ = std::min(count_, pairs_ - 1);  // The refused pair took the place of the oldest.
  }
}

void CompactHistory::combine(Span direction, Block gradient, Block finish) {
  // The two-loop recursion on inner products: H g = gamma (g - sum a y) + sum b s.
  const double gamma = empty() ? 1 : s_dot_y_[slot(0)][slot(0)] / y_dot_y_[slot(0)][slot(0)];
  PerPair a{}, b{};
  for (std::size_t age = 0; age < count_; ++age) {
    const std::size_t i = slot(age);
    a[i] = (s_dot_g_[i] - dot(s_dot_y_[i], a)) / s_dot_y_[i][i];
  }
  std::array<double, 2 * most_pairs> weights{};
  for (std::size_t age = count_; age-- > 0;) {
    const std::size_t i = slot(age);
    double along = gamma * (y_dot_g_[i] - dot(y_dot_y_[i], a));
    for (std::size_t j = 0; j < pairs_; ++j) along += b[j] * s_dot_y_[j][i];
    b[i] = a[i] - along / s_dot_y_[i][i];
    weights[2 * i] = -b[i];
    weights[2 * i + 1] = gamma * a[i];
  }
  for_blocks([&](std::size_t /*part*/, double* rows, std::size_t first, std::size_t length) {
    const Span block = direction.subspan(first, length);
    gradient(first, block);
    add_weighted_rows(block, -gamma, rows, 2 * written_, weights.data());
    finish(first, block);
  });
}

}  // namespace thalweg
