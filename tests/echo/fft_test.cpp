#include "echo/fft.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include <thalweg/base/random.hpp>

#include "support/instruction_sets.hpp"

namespace thalweg::echo {
namespace {

Floats by_definition(const Fft& fft, const Floats& samples) {
  std::vector<double> sums(2 * fft.stride());
  for (std::size_t k = 0; k < fft.bins(); ++k) {
    for (std::size_t t = 0; t < fft.size(); ++t) {
      const double angle =
          2 * std::numbers::pi * static_cast<double>(k * t) / static_cast<double>(fft.size());
      sums[k] += samples[t] * std::cos(angle);
      sums[fft.stride() + k] -= samples[t] * std::sin(angle);
    }
  }
  return {sums.begin(), sums.end()};
}

TEST(Fft, MatchesTheDefinitionAndComesBack) {
  Random random(1);
  for (const std::size_t grains : {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12, 16}) {
    Fft fft(grains * Fft::grain);
    Floats samples(fft.size());
    for (float& sample : samples) sample = static_cast<float>(random.normal());
    const Floats expected = by_definition(fft, samples);
    testing::on_every_instruction_set([&] {
      Floats spectrum = fft.make_spectrum(), back(fft.size());
      fft.forward(samples.data(), spectrum.data());
      for (std::size_t k = 0; k < spectrum.size(); ++k) ASSERT_NEAR(spectrum[k], expected[k], 5e-5) << grains;
      spectrum[fft.stride()] = spectrum[fft.stride() + fft.bins() - 1] = 7;
      fft.inverse(spectrum.data(), back.data());
      for (std::size_t t = 0; t < back.size(); ++t) ASSERT_NEAR(back[t], samples[t], 2e-6) << grains;
    });
  }
}

}  // namespace
}  // namespace thalweg::echo
