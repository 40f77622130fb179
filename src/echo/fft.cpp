#include "echo/fft.hpp"

#include <kiss_fftr.h>

namespace thalweg::echo {
namespace {

kiss_fftr_cfg plan_in(Floats& memory, std::size_t size, bool inverse) {
  std::size_t bytes = 0;
  kiss_fftr_alloc(static_cast<int>(size), inverse, nullptr, &bytes);
  memory.resize(bytes / sizeof(float) + 1);
  return kiss_fftr_alloc(static_cast<int>(size), inverse, memory.data(), &bytes);
}

}  // namespace

Fft::Fft(std::size_t size)
    : size_(size),
      interleaved_(2 * bins()),
      forward_plan_(plan_in(forward_memory_, size, false)),
      inverse_plan_(plan_in(inverse_memory_, size, true)) {}

void Fft::forward(const float* samples, float* spectrum) {
  kiss_fftr(forward_plan_, samples, reinterpret_cast<kiss_fft_cpx*>(interleaved_.data()));
  for (std::size_t k = 0; k < bins(); ++k) {
    spectrum[k] = interleaved_[2 * k];
    spectrum[stride() + k] = interleaved_[2 * k + 1];
  }
}

void Fft::inverse(const float* spectrum, float* samples) {
  const float scale = 1.0F / static_cast<float>(size_);
  for (std::size_t k = 0; k < bins(); ++k) {
    interleaved_[2 * k] = scale * spectrum[k];
    interleaved_[2 * k + 1] = scale * spectrum[stride() + k];
  }
  kiss_fftri(inverse_plan_, reinterpret_cast<const kiss_fft_cpx*>(interleaved_.data()), samples);
}

}  // namespace thalweg::echo
