#include <gtest/gtest.h>
#include <sndfile.h>
#include <unistd.h>

#include <filesystem>

#include <thalweg/echo/cancel_echo.hpp>

#include "echo/scenes.hpp"

namespace thalweg::testing {
namespace {

class CancelEcho : public ::testing::Test {
 protected:
  CancelEcho() { std::filesystem::create_directory(folder_); }
  ~CancelEcho() override { std::filesystem::remove_all(folder_); }

  std::string path(const char* name) const { return folder_ / name; }

  std::string save(const char* name, int format, const Vector& samples) const {
    SF_INFO info{.samplerate = 16000, .channels = 1, .format = format};
    SNDFILE* file = sf_open(path(name).c_str(), SFM_WRITE, &info);
    EXPECT_NE(file, nullptr) << sf_strerror(nullptr);
    sf_write_double(file, samples.data(), std::ssize(samples));
    sf_close(file);
    return path(name);
  }

  /// The format and the samples.
  static std::pair<int, Vector> load(const std::string& path) {
    SF_INFO info{};
    SNDFILE* file = sf_open(path.c_str(), SFM_READ, &info);
    Vector samples(static_cast<std::size_t>(info.frames));
    sf_read_double(file, samples.data(), info.frames);
    sf_close(file);
    return {info.format, samples};
  }

 private:
  std::filesystem::path folder_ = ::testing::TempDir() + "thalweg-echo-" + std::to_string(getpid());
};

TEST_F(CancelEcho, ASilentFarEndLeavesEveryLosslessFormatAsItWas) {
  const std::string far = save("far", SF_FORMAT_WAV | SF_FORMAT_PCM_16, {});
  Random random(1);
  // Lengths on either side of a chunk, less and more than the latency.
  for (const std::size_t length : {1, 4000, 4096, 4097, 8192 - 255}) {
    Vector samples(length, 1);
    for (std::size_t i = 1; i < length; ++i) samples[i] = i == 1 ? -1 : random.uniform(-1, 1);
    for (const int format :
         {SF_FORMAT_WAV | SF_FORMAT_PCM_U8, SF_FORMAT_WAV | SF_FORMAT_PCM_16,
          SF_FORMAT_WAVEX | SF_FORMAT_PCM_24, SF_FORMAT_AIFF | SF_FORMAT_PCM_32,
          SF_FORMAT_WAV | SF_FORMAT_FLOAT, SF_FORMAT_CAF | SF_FORMAT_DOUBLE, SF_FORMAT_AU | SF_FORMAT_ULAW,
          SF_FORMAT_AU | SF_FORMAT_ALAW, SF_FORMAT_FLAC | SF_FORMAT_PCM_24}) {
      const std::string mic = save("mic", format, samples);
      cancel_echo({far, mic, path("out")});
      EXPECT_TRUE(load(path("out")) == load(mic)) << length << " samples of format " << std::hex << format;
    }
  }
}

TEST_F(CancelEcho, ALossyFileKeepsItsLengthAndCanBecomeAWave) {
  const Sound sound = babble(0.5);
  const std::string mic = save("mic.ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, {sound.begin(), sound.end()});
  const std::string far = save("far.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, {0});
  cancel_echo({far, mic, path("out.ogg")});
  EXPECT_EQ(load(path("out.ogg")).second.size(), sound.size());
  cancel_echo({far, mic, path("out.wav")});
  EXPECT_TRUE(load(path("out.wav")) == std::pair(SF_FORMAT_WAV | SF_FORMAT_FLOAT, load(mic).second));
}

TEST_F(CancelEcho, AnInterruptedRunLeavesTheOldOutput) {
  const std::string mic = save("mic.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, Vector(20'000));
  const std::string out = save("out.wav", SF_FORMAT_WAV | SF_FORMAT_FLOAT, {0.5});
  EXPECT_TRUE(cancel_echo({mic, mic, out}, {}, {.interrupted = [] { return true; }}).interrupted);
  EXPECT_EQ(load(out).second, Vector{0.5});
}

}  // namespace
}  // namespace thalweg::testing
