#include "echo/logbook.hpp"

namespace thalweg::echo {
namespace {

constexpr std::size_t most_stretches = 1024;
constexpr std::size_t opening_blocks = 4096;

}  // namespace

Logbook::Logbook(const Layout& layout) : layout_(layout) {
  opening_far_.reserve(opening_blocks);
  opening_mic_.reserve(opening_blocks);
  stretches_.reserve(most_stretches);
}

void Logbook::record(const BlockEnergies& block, bool playing) {
  if (playing) {
    ++totals_.blocks;
    if (block.filter_out < block.filter_in / 10) ++totals_.well_cancelled;
    totals_.clipped += block.clipped;
    totals_.mic += block.mic;
    totals_.out += block.out;
    totals_.filter_in += block.filter_in;
    totals_.filter_out += block.filter_out;
  }
  if (opening_far_.size() == opening_blocks && totals_.blocks == 0) {
    opening_far_.clear();
    opening_mic_.clear();
  }
  if (opening_far_.size() < opening_blocks) {
    opening_far_.push_back(block.far);
    opening_mic_.push_back(block.mic);
  }

  open_ = open_ + Stretch{block.far, block.mic, block.out};
  if (++open_blocks_ < blocks_each_) return;
  stretches_.push_back(open_);
  open_ = {};
  open_blocks_ = 0;
  if (stretches_.size() < most_stretches) return;
  for (std::size_t i = 0; i < most_stretches / 2; ++i)
    stretches_[i] = stretches_[2 * i] + stretches_[2 * i + 1];
  stretches_.resize(most_stretches / 2);
  blocks_each_ *= 2;
}

EchoLevels Logbook::levels() const {
  const auto samples = static_cast<float>(blocks_each_ * layout_.block);
  EchoLevels levels{.seconds_each = samples / layout_.sample_rate};
  for (const Stretch& stretch : stretches_) {
    levels.far.push_back(stretch.far / samples);
    levels.mic.push_back(stretch.mic / samples);
    levels.out.push_back(stretch.out / samples);
  }
  return levels;
}

}  // namespace thalweg::echo
