#include <algorithm>

#include <thalweg/echo/lms.hpp>

#include "echo/block_filter.hpp"
#include "echo/filter_kernel.hpp"

namespace thalweg::echo {
namespace {

class TextbookFilter final : public BlockFilter {
 public:
  TextbookFilter(const Layout& layout, const EchoOptions& options)
      : normalized_(options.method == EchoMethod::nlms),
        filter_({.taps = layout.tail, .normalized = normalized_, .rate = options.rate}),
        stretch_(std::max(layout.partitions(), layout.blocks(128)) * layout.block),
        loudest_(stretch_.size()) {}

  void cancel(ConstSamples far, ConstSamples mic, Samples error) override {
    for (std::size_t i = 0; i < far.size(); ++i) {
      const double left = filter_.step(far[i], mic[i]);
      const bool diverged = !(std::abs(left) < runaway * largest_sample);
      if (diverged) filter_.reset();
      // An unstable filter is let be as loud as full scale, or as the microphone, and no louder.
      const double loudest = std::max(1.0F, 2 * std::abs(mic[i]));
      error[i] = diverged ? mic[i] : static_cast<float>(std::clamp(left, -loudest, loudest));
    }
    follow(mic_energy_, energy(mic) + tiny_power, 0.02F);
    follow(error_energy_, energy(error) + tiny_power, 0.02F);
    hears_echo_ = hears_echo_ || error_energy_ < mic_energy_ / 2;
    keep_loudest(far);
  }

  bool hears_echo() const override { return hears_echo_; }

  void describe(EchoReport& report) const override {
    report.path.assign(filter_.weights().begin(), filter_.weights().end());
    report.rate = filter_.rate();
    const Floats& loudest = energy(stretch_) > energy(loudest_) ? stretch_ : loudest_;
    report.rate_limit = normalized_
                            ? nlms_rate_limit
                            : lms_rate_limit(Vector(loudest.begin(), loudest.end()), report.path.size());
  }

 private:
  static constexpr double runaway = 1e3;

  // Speech is far from steady, and it is the loudest stretch that makes a filter diverge.
  void keep_loudest(ConstSamples far) {
    std::ranges::copy(far, &stretch_[filled_]);
    filled_ = (filled_ + far.size()) % stretch_.size();
    if (filled_ == 0 && energy(stretch_) > energy(loudest_)) std::ranges::copy(stretch_, loudest_.begin());
  }

  bool normalized_;
  LmsFilter filter_;
  Floats stretch_;
  Floats loudest_;
  std::size_t filled_ = 0;
  float mic_energy_ = 0;
  float error_energy_ = 0;
  bool hears_echo_ = false;
};

}  // namespace

std::unique_ptr<BlockFilter> make_textbook_filter(const Layout& layout, const EchoOptions& options) {
  return std::make_unique<TextbookFilter>(layout, options);
}

}  // namespace thalweg::echo
