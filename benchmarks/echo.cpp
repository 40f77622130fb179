// echo_benchmark CANCELLER SETTING REPEATS RATE FAR MIC OUT runs one canceller over files of raw floats, as
// an audio callback would, and prints its best time as JSON.
#include <fmt/core.h>
#include <speex/speex_echo.h>
#include <webrtc/modules/audio_processing/include/audio_processing.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>

#include <thalweg/base/stopwatch.hpp>
#include <thalweg/echo/canceller.hpp>
#include <thalweg/io/input_file.hpp>
#include <thalweg/io/output_file.hpp>

namespace {

using Sound = std::vector<float>;

struct Scene {
  int rate = 0;
  Sound far;
  Sound mic;
};

Sound load(const std::string& path) {
  const std::string bytes = thalweg::read_file(path, std::size_t{1} << 30);
  Sound sound(bytes.size() / sizeof(float));
  std::memcpy(sound.data(), bytes.data(), sound.size() * sizeof(float));
  return sound;
}

template <class Step>
double time_frames(const Scene& scene, std::size_t frame, const Step& step) {
  const thalweg::Stopwatch clock;
  for (std::size_t at = 0; at + frame <= scene.mic.size(); at += frame) step(at);
  return clock.seconds();
}

double run_thalweg(const Scene& scene, int suppress, Sound& out) {
  thalweg::EchoCanceller canceller(scene.rate, 1, {.suppress = suppress != 0});
  const std::size_t frame = scene.rate / 100;
  return time_frames(scene, frame, [&](std::size_t at) {
    canceller.process({&scene.far[at], frame}, {&scene.mic[at], frame}, {&out[at], frame});
  });
}

double run_speexdsp(const Scene& scene, int tail_ms, Sound& out) {
  const auto integers = [](const Sound& sound) {
    std::vector<spx_int16_t> result;
    for (const float sample : sound)
      result.push_back(std::clamp(std::lround(32768 * sample), -32768L, 32767L));
    return result;
  };
  const std::vector<spx_int16_t> far = integers(scene.far), mic = integers(scene.mic);
  std::vector<spx_int16_t> clean(mic.size());
  int rate = scene.rate;
  const int frame = 16 * rate / 1000;
  SpeexEchoState* state = speex_echo_state_init(frame, tail_ms * rate / 1000);
  speex_echo_ctl(state, SPEEX_ECHO_SET_SAMPLING_RATE, &rate);
  const double seconds = time_frames(
      scene, frame, [&](std::size_t at) { speex_echo_cancellation(state, &mic[at], &far[at], &clean[at]); });
  speex_echo_state_destroy(state);
  std::ranges::transform(clean, out.begin(), [](spx_int16_t sample) { return sample / 32768.0F; });
  return seconds;
}

double run_webrtc(const Scene& scene, int suppression, Sound& out) {
  webrtc::Config config;
  config.Set<webrtc::ExtendedFilter>(new webrtc::ExtendedFilter(true));
  config.Set<webrtc::DelayAgnostic>(new webrtc::DelayAgnostic(true));
  const std::unique_ptr<webrtc::AudioProcessing> processing(webrtc::AudioProcessing::Create(config));
  processing->high_pass_filter()->Enable(true);
  processing->echo_cancellation()->Enable(true);
  processing->echo_cancellation()->set_suppression_level(
      static_cast<webrtc::EchoCancellation::SuppressionLevel>(suppression));
  const webrtc::StreamConfig stream(scene.rate, 1);
  Sound played(stream.num_frames());
  return time_frames(scene, stream.num_frames(), [&](std::size_t at) {
    const float *far = &scene.far[at], *mic = &scene.mic[at];
    float *loudspeaker = played.data(), *clean = &out[at];
    processing->ProcessReverseStream(&far, stream, stream, &loudspeaker);
    processing->set_stream_delay_ms(0);
    processing->ProcessStream(&mic, stream, stream, &clean);
  });
}

}  // namespace

int main(int count, char** words) {
  if (count != 8) {
    fmt::print(stderr, "Usage: echo_benchmark thalweg|speexdsp|webrtc SETTING REPEATS RATE FAR MIC OUT\n");
    return 2;
  }
  const std::map<std::string, double (*)(const Scene&, int, Sound&)> cancellers{
      {"thalweg", run_thalweg}, {"speexdsp", run_speexdsp}, {"webrtc", run_webrtc}};
  const Scene scene{std::stoi(words[4]), load(words[5]), load(words[6])};
  Sound out(scene.mic.size());
  double best = INFINITY;
  for (int repeat = std::stoi(words[3]); repeat > 0; --repeat) {
    best = std::min(best, cancellers.at(words[1])(scene, std::stoi(words[2]), out));
  }
  thalweg::write_file(words[7], {reinterpret_cast<const char*>(out.data()), out.size() * sizeof(float)});
  fmt::print("{{\"seconds\": {}}}\n", best);
}
