#include <thalweg/descent/lbfgs_memory.hpp>

#include <algorithm>
#include <array>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg {
namespace {

// Each pair waits for the one before, so a very short vector is best kept in registers.
template <std::size_t Size = 4, class Work>
[[gnu::flatten]] void with_local_copy(Span v, const Work& work) {
  if constexpr (Size == 0) {
    work(v);
  } else if (v.size() == Size) {
    std::array<double, Size> local;
    std::copy_n(v.begin(), Size, local.begin());
    work(local);
    std::copy_n(local.begin(), Size, v.begin());
  } else {
    with_local_copy<Size - 1>(v, work);
  }
}

}  // namespace

LbfgsMemory::LbfgsMemory(std::size_t size, std::size_t pairs)
    : moves_(pairs, size), changes_(pairs, size), inverse_curvatures_(pairs), weights_(pairs) {}

bool LbfgsMemory::remember(ConstSpan move, ConstSpan gradient_change) {
  const double curvature = dot(move, gradient_change);
  if (!(curvature > 0 && std::isnormal(curvature))) return false;
  copy(moves_.row(next_), move);
  copy(changes_.row(next_), gradient_change);
  inverse_curvatures_[next_] = 1 / curvature;
  const double length = norm(gradient_change);
  newest_scale_ = curvature / length / length;
  next_ = next_ + 1 == weights_.size() ? 0 : next_ + 1;
  count_ = std::min(count_ + 1, weights_.size());
  return true;
}

void LbfgsMemory::apply(Span v) {
  apply(v, [&](Span inner) { scale(inner, empty() ? 1 : newest_scale_); });
}

void LbfgsMemory::apply(Span v, FunctionRef<void(Span)> precondition) {
  const std::size_t last = weights_.size() - 1;
  std::size_t slot = next_;
  with_local_copy(v, [&](Span w) {
    for (std::size_t k = 0; k < count_; ++k) {
      slot = slot == 0 ? last : slot - 1;
      weights_[slot] = inverse_curvatures_[slot] * dot(w, moves_.row(slot));
      add_scaled(w, -weights_[slot], changes_.row(slot));
    }
  });
  precondition(v);
  with_local_copy(v, [&](Span w) {
    for (std::size_t k = 0; k < count_; ++k) {
      add_scaled(w, weights_[slot] - inverse_curvatures_[slot] * dot(w, changes_.row(slot)),
                 moves_.row(slot));
      slot = slot == last ? 0 : slot + 1;
    }
  });
}

}  // namespace thalweg
