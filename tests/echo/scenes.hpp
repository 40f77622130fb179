#pragma once
#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include <thalweg/base/random.hpp>
#include <thalweg/echo/canceller.hpp>

// Made-up sound, rooms and scores.
namespace thalweg::testing {

using Sound = std::vector<float>;

/// Coloured noise in syllables of random length and loudness, with pauses.
inline Sound babble(double seconds, double rate = 16000, std::uint64_t seed = 1) {
  Random random(seed);
  Sound sound(static_cast<std::size_t>(seconds * rate));
  double low = 0, lower = 0;
  for (std::size_t i = 0; i < sound.size();) {
    const double length = random.uniform(0.08, 0.3) * rate;
    const double level = random.below(6) == 0 ? 0.001 : random.uniform(0.05, 0.25);
    for (double t = 0; t < length && i < sound.size(); ++t) {
      low += 0.6 * (random.uniform(-1, 1) - low);
      const double smooth = low + lower;
      lower = low;
      sound[i++] = static_cast<float>(level * std::sin(std::numbers::pi * t / length) * smooth);
    }
  }
  return sound;
}

/// Notes of three harmonics, two a second.
inline Sound melody(double seconds, std::uint64_t seed) {
  Random random(seed);
  Sound sound(static_cast<std::size_t>(seconds * 16000));
  double phase = 0, hertz = 0;
  for (std::size_t i = 0; i < sound.size(); ++i) {
    if (i % 8000 == 0) hertz = 220 * std::exp2(static_cast<double>(random.below(12)) / 12);
    phase += 2 * std::numbers::pi * hertz / 16000;
    sound[i] =
        static_cast<float>(0.1 * (std::sin(phase) + std::sin(2 * phase) / 2 + std::sin(3 * phase) / 3));
  }
  return sound;
}

struct Room {
  double delay_ms = 30;
  double gain = 0.5;
  double drift_ppm = 0;
  std::uint64_t seed = 1;
};

/// A direct sound and ten fading reflections, over faint noise.
inline Sound echo_of(const Sound& far, const Room& room = {}, double rate = 16000) {
  Random random(1000 + room.seed);
  const long size = std::ssize(far);
  const float* source = far.data();
  Sound drifted(far.size());
  if (room.drift_ppm != 0) {
    for (long i = 20; i < size - 200; ++i) {
      const double at = static_cast<double>(i) * (1 - 1e-6 * room.drift_ppm) + 1e-7;
      const double sine = std::sin(std::numbers::pi * at) / std::numbers::pi;
      for (long j = static_cast<long>(at) - 7; j <= static_cast<long>(at) + 8; ++j) {
        const double offset = at - static_cast<double>(j), window = 1 - offset * offset / 64;
        drifted[i] += static_cast<float>(source[j] * (j % 2 == 0 ? sine : -sine) / offset * window * window);
      }
    }
    source = drifted.data();
  }
  Sound echo(far.size());
  float* out = echo.data();
  for (long i = 0; i < size; ++i) out[i] = static_cast<float>(1e-4 * room.gain * random.uniform(-1, 1));
  for (int path = 0; path <= 10; ++path) {
    const double later_ms = path == 0 ? 0 : random.uniform(1, 100);
    const auto weight = static_cast<float>(
        room.gain * (path == 0 ? 1 : random.uniform(-0.5, 0.5) * std::exp(-later_ms / 40)));
    const long lag = std::lround((room.delay_ms + later_ms) * rate / 1000);
    for (long i = std::max(lag, 0L); i < std::min(size, size + lag); ++i) out[i] += weight * source[i - lag];
  }
  return echo;
}

inline Sound mixed(Sound first, const Sound& second, float weight = 1) {
  for (std::size_t i = 0; i < first.size(); ++i) first[i] += weight * second[i];
  return first;
}

/// The first sound until `share` of the way, and then the second.
inline Sound spliced(const Sound& first, Sound second, double share) {
  std::copy_n(first.begin(), static_cast<long>(share * static_cast<double>(first.size())), second.begin());
  return second;
}

/// The output, lined up with the microphone.
inline Sound cancelled(EchoCanceller& canceller, Sound far, Sound mic) {
  far.resize(far.size() + canceller.latency());
  mic.resize(far.size());
  canceller.process(far, mic, mic);
  return {mic.begin() + static_cast<long>(canceller.latency()), mic.end()};
}

inline Sound filtered(const Sound& far, const Sound& mic, double rate = 16000) {
  EchoCanceller canceller(rate, 1, {.suppress = false});
  return cancelled(canceller, far, mic);
}

/// Over the last quarter.
inline double reduction_db(const Sound& before, const Sound& after) {
  double loud = 0, quiet = 0;
  for (std::size_t i = before.size() * 3 / 4; i < before.size() - 400; ++i) {
    loud += before[i] * before[i];
    quiet += after[i] * after[i];
  }
  return 10 * std::log10(loud / quiet);
}

}  // namespace thalweg::testing
