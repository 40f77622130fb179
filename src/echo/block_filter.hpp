#pragma once
#include <memory>

#include <thalweg/echo/canceller.hpp>

#include "echo/fft.hpp"
#include "echo/layout.hpp"

namespace thalweg::echo {

/// A method of taking the echo out of one microphone, a block at a time.
class BlockFilter {
 public:
  virtual ~BlockFilter() = default;

  /// error <- mic less the predicted echo. Allocates nothing.
  virtual void cancel(ConstSamples far, ConstSamples mic, Samples error) = 0;
  /// Whether the far end has been heard in the microphone.
  virtual bool hears_echo() const = 0;
  /// Fills in what the method knows: the path, and the delay, drift or rates.
  virtual void describe(EchoReport& report) const = 0;
};

/// The default method: finds the delay, follows the drift, and learns the room with a `FilterPair`.
std::unique_ptr<BlockFilter> make_room_filter(const Layout& layout);
/// `lms` or `nlms`.
std::unique_ptr<BlockFilter> make_textbook_filter(const Layout& layout, const EchoOptions& options);

}  // namespace thalweg::echo
