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
    if (!idle) do_no_harm(mic, mic_energy, error);
  }

  bool hears_echo() const override { return aligned_ || useful_blocks_ > layout_.blocks(400); }

  void describe(EchoReport& report) const override {
    Fft fft(fft_.size());
    Floats scratch(fft.size());
    report.path.resize(layout_.partitions() * layout_.block);
    pair_.steady().copy_taps(fft, report.path, scratch);
    report.path_start_ms = layout_.milliseconds(delay_);
    report.delay_ms = arrivals_.delay_ms();
    if (hears_echo()) report.drift_ppm = drift_.parts_per_million();
    const bool too_fast = std::abs(arrivals_.drift_ppm().value_or(0)) > DriftTracker::most_ppm;
    if (too_fast && !has_done_well()) report.drift_ppm = arrivals_.drift_ppm();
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

  bool has_done_well() const { return good_blocks_ > layout_.blocks(1000); }

  static float bounded(double gain) { return static_cast<float>(std::clamp(gain, 1e-12, 1e12)); }

  void act_on(const DelayFinder::Findings& findings) {
    if (findings.in_error && aligned_) pair_.doubt(missed_share * bounded(findings.in_error->gain));
    if (!findings.in_mic) return;
    const double arrival = findings.in_mic->delay;
    arrivals_.add(layout_.milliseconds(arrival), layout_.milliseconds(elapsed_));
    // What a filter has learned is given up only for an echo that it is missing.
    if (layout_.milliseconds(arrival) < -1 || (aligned_ && !findings.in_error)) return;
    const double lead = std::min(lead_ms, layout_.milliseconds(static_cast<double>(layout_.tail)) / 4);
    const double into_filter = layout_.milliseconds(arrival - delay_);
    const bool too_early = into_filter < lead / 4 && layout_.milliseconds(delay_) > lead / 4;
    if (aligned_ && !too_early && into_filter < lead + slack_ms * lead / lead_ms) return;

    const double wanted = std::max(arrival - static_cast<double>(layout_.samples(lead)), 0.0);
    move_by(std::lround(wanted - delay_));
    if (share_ < 1) pair_.forget_path();
    pair_.expect(bounded(findings.in_mic->gain), true);
    drift_ = DriftTracker(layout_);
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
  void do_no_harm(ConstSamples mic, float mic_energy, Samples error) {
    const float error_energy = energy(error), shared = inner(mic, error);
    const float echo_energy = std::max(mic_energy - 2 * shared + error_energy, 0.0F);
    const float weight = 1 / (mic_energy + echo_energy);
    follow(mic_by_echo_, weight * (mic_energy - shared) + tiny_power, 0.05F);
    follow(echo_by_echo_, weight * echo_energy + tiny_power, 0.05F);
    if (error_energy < mic_energy / 20) ++good_blocks_;
    if (!hears_echo()) useful_blocks_ = error_energy < mic_energy / 4 ? useful_blocks_ + 1 : 0;

    // An error far louder than the microphone is the predicted echo itself, and cannot wait for a fade.
    const bool ghost = error_energy > 16 * mic_energy;
    const float from = ghost ? 0 : share_;
    share_ = ghost ? 0 : std::clamp(2.5F * mic_by_echo_ / echo_by_echo_ - 0.5F, 0.0F, 1.0F);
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
  std::size_t good_blocks_ = 0;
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
