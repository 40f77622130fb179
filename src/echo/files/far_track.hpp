#pragma once
#include <samplerate.h>

#include "echo/files/sound_file.hpp"

namespace thalweg::echo {

/// The far end's file as the canceller needs it: one channel, at the microphone's rate, and without end.
class FarTrack {
 public:
  /// A positive shift makes it so many seconds later.
  FarTrack(const std::string& path, int sample_rate, double shift_seconds);

  void read(std::span<float> samples);

  const SoundReader& reader() const { return reader_; }
  const SF_INFO& info() const { return reader_.info(); }
  /// Whether the mix so far has lost nearly all of the channels' sound, as with opposite phases.
  bool channels_cancel() const { return mix_energy_ < channel_energy_ / 100; }

 private:
  struct DeleteResampler {
    void operator()(SRC_STATE* state) const { src_delete(state); }
  };

  void refill();

  SoundReader reader_;
  double ratio_;
  std::unique_ptr<SRC_STATE, DeleteResampler> resampler_;
  std::vector<double> frames_;
  std::vector<float> mono_;
  std::span<const float> unread_;
  std::size_t leading_silence_ = 0;
  double channel_energy_ = 0;  ///< As a mean over the channels.
  double mix_energy_ = 0;
};

}  // namespace thalweg::echo
