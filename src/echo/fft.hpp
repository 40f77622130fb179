#pragma once
#include <cstddef>
#include <new>
#include <span>
#include <vector>

namespace thalweg::echo {

/// Floats in a cache line, and in the widest vector that the kernels use.
inline constexpr std::size_t line_floats = 16;

template <class T>
struct LineAllocator {
  using value_type = T;
  static constexpr std::align_val_t alignment{line_floats * sizeof(float)};

  T* allocate(std::size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), alignment)); }
  void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, alignment); }
  bool operator==(const LineAllocator&) const = default;
};

using Floats = std::vector<float, LineAllocator<float>>;
using Samples = std::span<float>;
using ConstSamples = std::span<const float>;

/// A transform of real samples. A spectrum is `stride()` real parts and then as many imaginary parts; the
/// padding after `bins()` lets a kernel run in whole vectors.
class Fft {
 public:
  /// The size is a multiple of this. The time grows with its odd factor, so that should be small.
  static constexpr std::size_t grain = 64;

  struct Plan {
    std::size_t points = 0;  ///< n, which is half the size.
    std::size_t stride = 0;
    /// Four rows of n real and then n imaginary parts: exp(-π i k / n), and exp(-2π i j k / n) in row j.
    Floats roots;
    Floats work;
  };

  explicit Fft(std::size_t size);

  std::size_t size() const { return 2 * plan_.points; }
  std::size_t bins() const { return plan_.points + 1; }
  std::size_t stride() const { return plan_.stride; }
  Floats make_spectrum() const { return Floats(2 * stride()); }

  /// |spectrum[bin]|²
  float power(const Floats& spectrum, std::size_t bin) const {
    return spectrum[bin] * spectrum[bin] + spectrum[stride() + bin] * spectrum[stride() + bin];
  }

  void forward(const float* samples, float* spectrum);
  /// Undoes `forward`, scale included. The imaginary parts of the first and last bins do not count.
  void inverse(const float* spectrum, float* samples);

 private:
  Plan plan_;
};

}  // namespace thalweg::echo
