#pragma once
#include <cstddef>
#include <new>
#include <span>
#include <vector>

struct kiss_fftr_state;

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
  /// The size is even and has no prime factor above 5, for which KissFFT would allocate as it runs.
  explicit Fft(std::size_t size);
  Fft(const Fft&) = delete;
  Fft& operator=(const Fft&) = delete;

  std::size_t size() const { return size_; }
  std::size_t bins() const { return size_ / 2 + 1; }
  std::size_t stride() const { return (bins() / line_floats + 1) * line_floats; }
  Floats make_spectrum() const { return Floats(2 * stride()); }

  /// |spectrum[bin]|²
  float power(const Floats& spectrum, std::size_t bin) const {
    return spectrum[bin] * spectrum[bin] + spectrum[stride() + bin] * spectrum[stride() + bin];
  }

  void forward(const float* samples, float* spectrum);
  /// Undoes `forward`, scale included.
  void inverse(const float* spectrum, float* samples);

 private:
  std::size_t size_;
  Floats interleaved_;
  Floats forward_memory_;
  Floats inverse_memory_;
  kiss_fftr_state* forward_plan_;
  kiss_fftr_state* inverse_plan_;
};

}  // namespace thalweg::echo
