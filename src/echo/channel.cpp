#include "echo/channel.hpp"

#include <algorithm>

#include "echo/explanation.hpp"
#include "echo/filter_kernel.hpp"

namespace thalweg::echo {

Channel::Channel(const Layout& layout, const EchoOptions& options)
    : layout_(layout),
      method_(options.method),
      filter_(method_ == EchoMethod::automatic ? make_room_filter(layout)
                                               : make_textbook_filter(layout, options)),
      rumble_filter_(layout),
      suppressor_(options.suppress ? std::make_unique<Suppressor>(layout) : nullptr),
      logbook_(layout),
      error_(layout.block),
      echo_(layout.block),
      rumble_(layout.block) {}

void Channel::process(ConstSamples far, ConstSamples mic, Samples out) {
  BlockEnergies energies{.far = energy(far), .mic = energy(mic)};
  energies.clipped =
      static_cast<std::size_t>(std::ranges::count_if(mic, [](float sample) { return is_clipped(sample); }));
  if (energies.far > silent_power * static_cast<float>(far.size())) {
    playing_blocks_ = layout_.blocks(600) + layout_.partitions();
  } else if (playing_blocks_ > 0) {
    --playing_blocks_;
  }

  filter_->cancel(far, mic, error_);
  const bool echoing = playing_blocks_ > 0 && filter_->hears_echo();
  for (std::size_t i = 0; i < mic.size(); ++i) echo_[i] = mic[i] - error_[i];
  if (method_ == EchoMethod::automatic) {
    rumble_filter_.find(error_, energies.mic, echoing, rumble_);
    for (std::size_t i = 0; i < mic.size(); ++i) error_[i] -= rumble_[i];
  }
  energies.filter_out = energy(error_);
  energies.filter_in = std::max(energies.filter_out + 2 * inner(error_, echo_) + energy(echo_), 0.0F);

  if (suppressor_) {
    suppressor_->process(error_, echo_, echoing, out);
  } else {
    std::ranges::copy(error_, out.begin());
  }
  energies.out = energy(out);
  logbook_.record(energies, playing_blocks_ > 0);
}

EchoReport Channel::report(std::size_t bad_samples) const {
  EchoReport report{.bad_samples = bad_samples};
  filter_->describe(report);
  explain(report, logbook_, layout_, method_);
  return report;
}

}  // namespace thalweg::echo
