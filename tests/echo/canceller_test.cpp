#include <gmock/gmock.h>

#include <cstdlib>

#include <thalweg/base/error.hpp>

#include "echo/arrival_log.hpp"
#include "echo/scenes.hpp"
#include "support/allocations.hpp"
#include "support/instruction_sets.hpp"

namespace thalweg::testing {
namespace {

using ::testing::HasSubstr;

const Sound& far() {
  static const Sound sound = babble(6);
  return sound;
}

const Sound& echo() {
  static const Sound sound = echo_of(far());
  return sound;
}

EchoReport report_on(const Sound& played, const Sound& mic, const EchoOptions& options = {}) {
  EchoCanceller canceller(16000, 1, options);
  cancelled(canceller, played, mic);
  return canceller.report();
}

TEST(EchoCanceller, LearnsTheRoomOnEveryInstructionSet) {
  on_every_instruction_set([] { EXPECT_GT(reduction_db(echo(), filtered(far(), echo())), 40); });
  const EchoReport report = report_on(far(), echo());
  EXPECT_EQ(report.trouble, EchoTrouble::none);
  EXPECT_NEAR(*report.delay_ms, 30, 0.1);
  EXPECT_NEAR(report.path.at(std::lround((30 - report.path_start_ms) * 16)), 0.5, 0.05);
}

TEST(EchoCanceller, WorksAtEveryRateWithin16Milliseconds) {
  for (const double rate : {8000, 11025, 28000, 44100, 48000}) {
    const Sound played = babble(3, rate), mic = echo_of(played, {}, rate);
    EXPECT_GT(reduction_db(mic, filtered(played, mic, rate)), 28) << rate;
    EXPECT_LT(static_cast<double>(EchoCanceller(rate).latency()), 0.016 * rate);
  }
}

TEST(EchoCanceller, FindsAnyDelayAtAnyLevel) {
  for (const Room room : {Room{0, 1}, Room{3, 1e-3}, Room{250, 100}, Room{500, 0.1}}) {
    const Sound mic = echo_of(far(), room);
    EchoCanceller canceller(16000, 1, {.suppress = false});
    EXPECT_GT(reduction_db(mic, cancelled(canceller, far(), mic)), 30) << room.delay_ms;
    EXPECT_NEAR(*canceller.report().delay_ms, room.delay_ms, 0.2);
  }
}

TEST(EchoCanceller, FollowsDriftOfEitherSign) {
  for (const Room room : {Room{.drift_ppm = 400}, Room{.delay_ms = 5, .drift_ppm = -120}}) {
    const Sound mic = echo_of(far(), room);
    EchoCanceller canceller(16000, 1, {.suppress = false});
    EXPECT_GT(reduction_db(mic, cancelled(canceller, far(), mic)), 20);
    EXPECT_NEAR(*canceller.report().drift_ppm, room.drift_ppm, 5);
  }
}

TEST(ArrivalLog, TellsADriftFromAJumpAndFromStrayDelays) {
  echo::ArrivalLog drifting, jumping;
  for (int i = 0; i < 40; ++i) {
    drifting.add(40 + 0.2 * i + (i % 7 == 0 ? -5 : 0), 250.0 * i);
    jumping.add(i < 24 ? 40 : 50, 250.0 * i);
  }
  EXPECT_NEAR(drifting.trend()->ppm, 800, 1);
  EXPECT_LT(drifting.trend()->error, 200);
  EXPECT_LT(drifting.trend()->unevenness, 1);
  EXPECT_GE(jumping.trend()->unevenness, jumping.trend()->ppm);
}

TEST(EchoCanceller, InventsNoDriftOnATune) {
  for (const std::uint64_t seed : {1, 2, 3}) {
    const Sound played = melody(10, seed), mic = echo_of(played, {.seed = seed});
    EchoCanceller canceller(16000, 1, {.suppress = false});
    EXPECT_GT(reduction_db(mic, cancelled(canceller, played, mic)), 14) << seed;
    EXPECT_EQ(canceller.report().drift_ppm, std::nullopt) << seed;
  }
}

TEST(EchoCanceller, LeavesTheVoiceInAHeadsetAlone) {
  const Sound voice = mixed(melody(6, 4), babble(6, 16000, 2), 0.2F);
  EXPECT_EQ(filtered(far(), voice), voice);
}

TEST(EchoCanceller, HoldsThroughDoubleTalkAndKeepsTheVoice) {
  const Sound voice = spliced(Sound(far().size()), babble(6, 16000, 2), 0.5), mic = mixed(echo(), voice);
  for (const bool suppress : {false, true}) {
    EchoCanceller canceller(16000, 1, {.suppress = suppress});
    EXPECT_GT(reduction_db(echo(), mixed(cancelled(canceller, far(), mic), voice, -1)), 20) << suppress;
  }
}

TEST(EchoCanceller, RecoversFromANewRoomANewDelayAndAMute) {
  for (const Sound& before : {echo_of(far(), {.seed = 5}), echo_of(far(), {.delay_ms = 400}),
                              echo_of(far(), {.gain = 1e-4}), Sound(far().size())}) {
    EXPECT_GT(reduction_db(echo(), filtered(far(), spliced(before, echo(), 0.25))), 20);
  }
}

TEST(EchoCanceller, AddsNoGhostOfAnEchoThatHasGone) {
  const Sound mic = spliced(echo(), echo_of(far(), {.gain = 1e-3, .seed = 3}), 0.8);
  EXPECT_GT(reduction_db(spliced(Sound(mic.size()), mic, 0.801),
                         spliced(Sound(mic.size()), filtered(far(), mic), 0.801)),
            -3);
}

TEST(EchoCanceller, StaysStableOnATone) {
  Sound tone(16000 * 12);
  for (std::size_t i = 0; i < tone.size(); ++i)
    tone[i] = static_cast<float>(0.3 * std::sin(0.17 * static_cast<double>(i)));
  const Sound mic = echo_of(tone);
  EXPECT_GT(reduction_db(mic, filtered(tone, mic)), 40);
}

TEST(EchoCanceller, RemovesRumbleOnlyWhileThereIsEcho) {
  const Sound offset(far().size(), 0.05F), mic = mixed(echo(), offset);
  EXPECT_GT(reduction_db(mic, filtered(far(), mic)), 20);
  EXPECT_EQ(filtered(Sound(mic.size()), mic), mic);
}

TEST(EchoCanceller, SuppressorTurnsDownWhatADistortingLoudspeakerLeaves) {
  Sound distorted = far();
  for (float& sample : distorted) sample = std::tanh(4 * sample) / 4;
  const Sound mic = echo_of(distorted);
  EchoCanceller canceller(16000);
  EXPECT_GT(reduction_db(mic, cancelled(canceller, far(), mic)),
            reduction_db(mic, filtered(far(), mic)) + 15);
}

TEST(EchoCanceller, PassesTheMicrophoneUntouchedUnderASilentFarEnd) {
  const Sound voice = babble(0.5);
  for (const EchoMethod method : {EchoMethod::automatic, EchoMethod::lms, EchoMethod::nlms}) {
    EchoCanceller canceller(16000, 1, {.method = method});
    EXPECT_EQ(cancelled(canceller, Sound(voice.size()), voice), voice);
    EXPECT_EQ(canceller.report().trouble, EchoTrouble::silent_far);
  }
}

TEST(EchoCanceller, ShrugsOffBadSamples) {
  Sound played = far(), mic = echo();
  played[9000] = mic[20000] = std::nanf("");
  played[15000] = mic[25000] = 1e30F;
  played[17000] = mic[30000] = -9e4F;
  EchoCanceller canceller(16000);
  const Sound out = cancelled(canceller, played, mic);
  EXPECT_TRUE(std::all_of(out.begin(), out.end(), [](float sample) { return std::isfinite(sample); }));
  EXPECT_GT(reduction_db(echo(), out), 25);
  EXPECT_EQ(canceller.report().bad_samples, 4U);
}

TEST(EchoCanceller, GivesEachChannelTheSameBitsHoweverTheSoundIsCut) {
  const Sound played = babble(1), left = echo_of(played), right = echo_of(played, {.delay_ms = 7, .seed = 2});
  Sound both, expected;
  EchoCanceller first(16000), second(16000);
  Sound left_out(played.size()), right_out(played.size());
  first.process(played, left, left_out);
  second.process(played, right, right_out);
  for (std::size_t i = 0; i < played.size(); ++i) {
    both.insert(both.end(), {left[i], right[i]});
    expected.insert(expected.end(), {left_out[i], right_out[i]});
  }
  Random random(1);
  for (const std::size_t longest : {1, 127, 129, 3000}) {
    EchoCanceller canceller(16000, 2);
    Sound sound = both;
    for (std::size_t done = 0, count = 0; done < played.size(); done += count) {
      count = std::min(random.below(longest + 1), played.size() - done);
      const std::span<float> frames = std::span(sound).subspan(2 * done, 2 * count);
      canceller.process(std::span(played).subspan(done, count), frames, frames);
    }
    EXPECT_EQ(sound, expected) << longest;
  }
}

TEST(EchoCanceller, AllocatesNothingWhileItRuns) {
  const Sound mic = spliced(echo(), echo_of(far(), {.delay_ms = 300}), 0.5);
  Sound out(mic.size());
  for (const EchoOptions options : {EchoOptions{}, EchoOptions{.method = EchoMethod::nlms, .tail_ms = 4}}) {
    EchoCanceller canceller(16000, 1, options);
    const std::size_t before = allocations;
    canceller.process(far(), mic, out);
    EXPECT_EQ(allocations, before);
  }
}

TEST(EchoCanceller, SaysWhyLittleWasCancelled) {
  const EchoReport late = report_on(far(), echo_of(far(), {.delay_ms = -400}));
  EXPECT_EQ(late.trouble, EchoTrouble::late_reference);
  EXPECT_NEAR(*late.delay_ms, -400, 16);
  EXPECT_EQ(report_on(echo(), far()).trouble, EchoTrouble::late_reference);
  EXPECT_EQ(report_on(far(), echo_of(far(), {.delay_ms = 900})).trouble, EchoTrouble::long_delay);
  EXPECT_EQ(report_on(far(), echo(), {.method = EchoMethod::nlms, .tail_ms = 8}).trouble,
            EchoTrouble::long_delay);
  EXPECT_EQ(report_on(far(), babble(6, 16000, 9)).trouble, EchoTrouble::no_echo);
  EXPECT_EQ(report_on(far(), Sound(far().size())).trouble, EchoTrouble::silent_mic);
  EXPECT_EQ(report_on(babble(0.1), echo_of(babble(0.1))).trouble, EchoTrouble::too_short);

  const Sound shouting = spliced(Sound(far().size()), babble(6, 16000, 2), 0.7);
  EXPECT_THAT(report_on(far(), mixed(echo(), shouting, 4)).message, HasSubstr("% of the time"));

  Sound slower(far().size());
  for (std::size_t i = 0; i < slower.size(); ++i) slower[i] = echo()[i * 147 / 160];
  EXPECT_THAT(report_on(far(), slower).message, HasSubstr("1.09 times as long"));
  for (std::size_t i = 0; i < slower.size(); ++i) slower[i] = echo()[i * 249 / 250];
  EXPECT_EQ(report_on(far(), slower).trouble, EchoTrouble::drift);
}

TEST(EchoCanceller, RefusesBadArguments) {
  EXPECT_THROW(EchoCanceller(96000), Error);
  EXPECT_THROW(EchoCanceller(16000, 0), Error);
  EXPECT_THROW(EchoCanceller(16000, 1, {.tail_ms = std::nan("")}), Error);
  EXPECT_THROW(EchoCanceller(16000, 1, {.rate = 0.1}), Error);
  Sound two(2), three(3);
  EXPECT_THROW(EchoCanceller(16000).process(two, three, three), Error);
}

}  // namespace
}  // namespace thalweg::testing
