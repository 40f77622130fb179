#pragma once
#include <memory>

#include "echo/block_filter.hpp"
#include "echo/logbook.hpp"
#include "echo/rumble_filter.hpp"
#include "echo/suppressor.hpp"

namespace thalweg::echo {

/// All that is done to one microphone, a block at a time: the filter, the rumble, the suppressor.
class Channel {
 public:
  Channel(const Layout& layout, const EchoOptions& options);

  /// With the suppressor, `out` is the block before this one.
  void process(ConstSamples far, ConstSamples mic, Samples out);
  EchoReport report(std::size_t bad_samples) const;

 private:
  Layout layout_;
  EchoMethod method_;
  std::unique_ptr<BlockFilter> filter_;
  RumbleFilter rumble_filter_;
  std::unique_ptr<Suppressor> suppressor_;
  Logbook logbook_;
  Floats error_;
  Floats echo_;
  Floats rumble_;
  std::size_t playing_blocks_ = 0;  ///< For which the far end's last sound may still echo.
};

}  // namespace thalweg::echo
