#include <algorithm>

#include "echo/arrival_log.hpp"
#include "echo/block_filter.hpp"
#include "echo/delay_finder.hpp"
#include "echo/drift_tracker.hpp"
#include "echo/filter_pair.hpp"

namespace thalweg::echo {
namespace {

/// The filter starts this long before the first arrival. That leaves room for what the search missed, and
/// puts the direct sound in the middle of a partition, where it is learned fastest.
constexpr double lead_ms = 12;
/// An arrival may come this much later still before the filter is moved.
constexpr double slack_ms = 24;
/// Of an error in which the far end is heard, about this share is echo.
constexpr float missed_share = 0.3F;
// Shares of the microphone's power that the filter has lately left.
constexpr float left_when_locked = 0.03F;  ///< Only with the right drift does a filter get under this.
constexpr float left_when_lost = 0.1F;     ///< Over this, the drift may be wrong.
constexpr float left_when_working = 0.25F;
constexpr float left_by_chance = 0.7F;  ///< With no echo at all, a filter still predicts a little of a voice.

class RoomFilter final : public BlockFilter {
 public:
  explicit RoomFilter(const Layout& layout)
      : layout_(layout),
        fft_(2 * layout.block),
        far_(layout, fft_),
        pair_(layout, fft_, far_),
        finder_(layout),
        drift_(layout) {}

  void cancel(ConstSamples far, ConstSamples mic, Samples error) override {
    far_.push(far, delay_);
    elapsed_ += static_cast<double>(far.size());
    const float mic_energy = energy(mic), far_energy = far_.mean_energy();
    // A muted microphone says nothing about the room.
    const bool idle = far_energy < silent_power * static_cast<float>(far.size()) || mic_energy < tiny_power;
    if (idle) {
      std::ranges::copy(mic, error.begin());
    } else {
      if (!hears_echo()) guess_gain(far_energy, mic_energy);
      pair_.cancel(mic, error);
    }
    act_on(finder_.push(far, mic, error));
    slip(idle || !hears_echo() ? drift_.coast() : drift_.measure(pair_.steady(), fft_));
    if (idle) return;
    const float error_energy = energy(error);
    keep_score(mic_energy, error_energy);
    do_no_harm(mic, mic_energy, error, error_energy);
  }

  bool hears_echo() const override { return aligned_ || useful_blocks_ > layout_.blocks(400); }

  void describe(EchoReport& report) const override {
    Fft fft(fft_.size());
    Floats scratch(fft.size());
    report.path.resize(layout_.partitions() * layout_.block);
    pair_.steady().copy_taps(fft, report.path, scratch);
    report.path_start_ms = layout_.milliseconds(delay_);
    report.delay_ms = arrivals_.delay_ms();
    report.drift_ppm = missed_drift();
    if (!report.drift_ppm && drift_.has_measured()) report.drift_ppm = drift_.parts_per_million();
  }

 private:
  // Until an echo is heard, the levels alone say how strong it could be, whatever the units of either.
  void guess_gain(double far_energy, double mic_energy) {
    follow(mic_by_far_, mic_energy * far_energy, 0.01);
    follow(far_by_far_, far_energy * far_energy, 0.01);
    const float gain = bounded(mic_by_far_ / far_by_far_);
    const bool too_high = pair_.expected_gain() > 4 * gain;
    if (too_high) pair_.forget_path();
    if (too_high || gain > 4 * pair_.expected_gain()) pair_.expect(gain, false);
  }

  void keep_score(float mic_energy, float error_energy) {
    // Loud blocks are weighted down, or one burst would decide the score for seconds.
    const float weight = 1 / std::sqrt(mic_energy + error_energy);
    follow(recent_mic_, weight * mic_energy, 0.01F);
    follow(recent_error_, weight * error_energy + tiny_power, 0.01F);
    if (left() < left_when_locked) ++locked_blocks_;
    if (!hears_echo())
      useful_blocks_ = error_energy < left_when_working * mic_energy ? useful_blocks_ + 1 : 0;
  }

  /// The share of the microphone's power that the filter has lately left.
  float left() const { return recent_error_ / recent_mic_; }

  /// The drift that the delays show, where the tracker has clearly never found it.
  std::optional<double> missed_drift() const {
    const auto trend = arrivals_.trend();
    if (!trend || locked_blocks_ > layout_.blocks(1000) || left() < left_when_lost) return {};
    const double gap = std::abs(trend->ppm - drift_.parts_per_million());
    const bool elsewhere = gap > 100 + std::max(2 * trend->error, trend->unevenness);
    // The delays of so fast a drift come in stairs, which are uneven.
    const bool too_fast = std::abs(trend->ppm) > DriftTracker::most_ppm + 2 * trend->error;
    return elsewhere || too_fast ? std::optional(trend->ppm) : std::nullopt;
  }

  static float bounded(double gain) { return static_cast<float>(std::clamp(gain, 1e-12, 1e12)); }

  void act_on(const DelayFinder::Findings& findings) {
    if (findings.in_error && aligned_) pair_.doubt(missed_share * bounded(findings.in_error->gain));
    if (!findings.in_mic) return;
    const Arrival& arrival = *findings.in_mic;
    arrivals_.add(layout_.milliseconds(arrival.delay), layout_.milliseconds(elapsed_));
    // A fast drift keeps the filter from learning the echo that the tracker needs to measure it by.
    if (const auto ppm = missed_drift(); ppm && std::abs(*ppm) <= DriftTracker::most_ppm) {
      drift_ = DriftTracker(layout_, *ppm);
      pair_.expect(bounded(arrival.gain), true);
    }
    // What a filter has learned is given up only for an echo that it is missing.
    if (layout_.milliseconds(arrival.delay) >= -1 && (!aligned_ || findings.in_error)) align_with(arrival);
  }

  void align_with(const Arrival& arrival) {
    const double tail_ms = layout_.milliseconds(static_cast<double>(layout_.tail));
    const double lead = std::min(lead_ms, tail_ms / 4);
    const double into_filter = layout_.milliseconds(arrival.delay - delay_);
    const bool too_early = into_filter < lead / 4 && layout_.milliseconds(delay_) > lead / 4;
    if (aligned_ && !too_early && into_filter < lead + slack_ms * lead / lead_ms) return;
    // A tune also matches itself some beats away. If the filter works, the echo is within its reach.
    if ((into_filter < 0 || into_filter > tail_ms) && left() < left_when_working) return;

    const double wanted = std::max(arrival.delay - static_cast<double>(layout_.samples(lead)), 0.0);
    move_by(std::lround(wanted - delay_));
    if (share_ < 1) pair_.forget_path();
    pair_.expect(bounded(arrival.gain), true);
    drift_ = DriftTracker(layout_, aligned_ ? drift_.parts_per_million() : 0);
    aligned_ = true;
  }

  /// Delays the far end by more, and moves the taps to match.
  void move_by(long samples) {
    delay_ += static_cast<double>(samples);
    far_.realign(delay_);
    pair_.advance(samples);
  }

  void slip(double samples) {
    delay_ = std::min(delay_ + samples, static_cast<double>(layout_.samples(FarSpectra::longest_delay_ms)));
    if (delay_ < -0.5) move_by(std::lround(-delay_));
  }

  // Fades the prediction out while the microphone does not bear it out, as when headphones are plugged in.
  void do_no_harm(ConstSamples mic, float mic_energy, Samples error, float error_energy) {
    const float shared = inner(mic, error);
    const float echo_energy = std::max(mic_energy - 2 * shared + error_energy, 0.0F);
    const float weight = 1 / (mic_energy + echo_energy);
    follow(mic_by_echo_, weight * (mic_energy - shared) + tiny_power, 0.05F);
    follow(echo_by_echo_, weight * echo_energy + tiny_power, 0.05F);

    // An error far louder than the microphone is the predicted echo itself, and cannot wait for a fade.
    const bool ghost = error_energy > 16 * mic_energy;
    const float from = ghost ? 0 : share_;
    const bool unproven = !hears_echo() && left() > left_by_chance;
    share_ = ghost || unproven ? 0 : std::clamp(2.5F * mic_by_echo_ / echo_by_echo_ - 0.5F, 0.0F, 1.0F);
    if (from == 1 && share_ == 1) return;
    const float change = (share_ - from) / static_cast<float>(mic.size());
    for (int i = 0; i < std::ssize(mic); ++i) {
      error[i] = mic[i] - (from + change * static_cast<float>(i)) * (mic[i] - error[i]);
    }
  }

  Layout layout_;
  Fft fft_;
  FarSpectra far_;
  FilterPair pair_;
  DelayFinder finder_;
  DriftTracker drift_;
  double delay_ = 0;  ///< Samples from the far end to the filter's first tap.
  ArrivalLog arrivals_;
  double elapsed_ = 0;  ///< Samples.
  bool aligned_ = false;
  std::size_t useful_blocks_ = 0;  ///< In a row. A tone has no delay to find, yet its echo can be cancelled.
  std::size_t locked_blocks_ = 0;
  float recent_mic_ = tiny_power;
  float recent_error_ = tiny_power;
  double mic_by_far_ = 0;
  double far_by_far_ = 0;
  float mic_by_echo_ = 0;
  float echo_by_echo_ = 0;
  float share_ = 0;  ///< Of the predicted echo, that is subtracted.
};

}  // namespace

std::unique_ptr<BlockFilter> make_room_filter(const Layout& layout) {
  return std::make_unique<RoomFilter>(layout);
}

}  // namespace thalweg::echo
