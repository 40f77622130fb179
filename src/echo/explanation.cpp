#include "echo/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include <thalweg/base/wording.hpp>

#include "echo/rhythm.hpp"

namespace thalweg {

std::string_view name_of(EchoTrouble trouble) {
  constexpr std::array names{"none",          "silent_far",     "silent_mic", "too_short",
                             "unstable_rate", "late_reference", "long_delay", "wrong_rate",
                             "drift",         "clipping",       "no_echo",    "other_sound"};
  return names.at(static_cast<std::size_t>(trouble));
}

namespace echo {
namespace {

/// A filter that removes less than this owes an explanation.
constexpr double little_db = 6;
constexpr double searched_ms = 500;
constexpr double followed_ppm = 1000;

struct Cause {
  EchoTrouble trouble = EchoTrouble::none;
  std::string words;
};

double decibels(double before, double after) {
  return 10 * std::log10((before + tiny_power) / (after + tiny_power));
}

bool often_does_well(const Logbook::Totals& totals) { return totals.well_cancelled > totals.blocks / 5; }

double strongest_tap_ms(const EchoReport& report, const Layout& layout) {
  const auto strongest = std::ranges::max_element(report.path, {}, [](float tap) { return std::abs(tap); });
  return report.path_start_ms + layout.milliseconds(static_cast<double>(strongest - report.path.begin()));
}

Cause late_reference(double delay_ms) {
  return {EchoTrouble::late_reference,
          fmt::format(
              "The far end comes about {:.0f} ms after its own echo, and no filter can use sound that it has "
              "not been given. Check that the two are not swapped, or shift the far end by {:.0f} ms.",
              -delay_ms, delay_ms - 30)};
}

/// A fault in the timing of the two sounds. Notes the delay, if only their rhythm shows it.
std::optional<Cause> timing_fault(EchoReport& report, const Logbook& logbook, const Layout& layout,
                                  EchoMethod method) {
  if (!report.delay_ms) {
    const std::optional<RhythmMatch> match = match_rhythm(logbook.opening_far(), logbook.opening_mic());
    if (!match) return {};
    if (match->stretch != 1) {
      return Cause{
          EchoTrouble::wrong_rate,
          fmt::format(
              "The echo lasts {} times as long as the far end, so one of the two has the wrong sample "
              "rate: the far end's is {} times the stated one, or the microphone's {} times.",
              rounded(match->stretch), rounded(1 / match->stretch), rounded(match->stretch))};
    }
    report.delay_ms =
        layout.milliseconds(static_cast<double>(match->lag) * static_cast<double>(layout.block));
    if (method == EchoMethod::automatic && *report.delay_ms >= 0 && *report.delay_ms <= searched_ms) {
      return Cause{
          EchoTrouble::drift,
          "The microphone rises and falls with the far end, but their waveforms do not match. Their clocks "
          "may be too far apart, or the sound was distorted or processed on its way."};
    }
  }
  const double delay = *report.delay_ms;
  if (delay < -1) return late_reference(delay);
  const double reach = report.path_start_ms + layout.milliseconds(static_cast<double>(layout.tail));
  if (delay > reach) {
    return Cause{
        EchoTrouble::long_delay,
        fmt::format("The echo comes about {:.0f} ms after the far end, and this method reaches {:.0f} ms. "
                    "Shift the far end by {:.0f} ms.",
                    delay, method == EchoMethod::automatic ? searched_ms : reach,
                    std::max(delay - 50, delay / 2))};
  }
  if (std::abs(report.drift_ppm.value_or(0)) > followed_ppm) {
    return Cause{EchoTrouble::drift,
                 fmt::format("The two clocks differ by about {:.0f} parts per million. Resample "
                             "one sound, or play and record on one device.",
                             std::abs(*report.drift_ppm))};
  }
  return {};
}

Cause why_little(EchoReport& report, const Logbook& logbook, const Layout& layout, EchoMethod method) {
  if (const std::optional<Cause> fault = timing_fault(report, logbook, layout, method)) return *fault;
  if (logbook.totals().blocks < layout.blocks(2000)) {
    return {EchoTrouble::too_short,
            "The far end plays for under 2 seconds, which is too little to learn a room from."};
  }
  if (report.clipped_share > 0.005) {
    return {EchoTrouble::clipping,
            fmt::format(
                "{}% of the microphone's samples are clipped, which no linear filter can follow. Turn the "
                "loudspeaker or the microphone down.",
                rounded(100 * report.clipped_share, 2))};
  }
  if (!report.delay_ms) {
    return {EchoTrouble::no_echo,
            "No trace of the far end was found in the microphone. Either there is no echo, as with a "
            "headset, or the two sounds do not belong together."};
  }
  if (const Logbook::Totals& totals = logbook.totals(); often_does_well(totals)) {
    return {
        EchoTrouble::other_sound,
        fmt::format("It removed over 10 dB for {}% of the time. The rest holds a near voice, noise, or an "
                    "echo that was changing or still being learned.",
                    100 * totals.well_cancelled / totals.blocks)};
  }
  return {
      EchoTrouble::other_sound,
      method == EchoMethod::automatic
          ? "There is an echo, but most of the sound does not fit it: a near voice, noise, a loudspeaker "
            "that distorts, clocks that drift too fast, or reverberation that outlasts the tail."
          : "There is an echo, but near voices, noise and drift throw this method off. Try the method auto."};
}

Cause find_cause(EchoReport& report, const Logbook& logbook, const Layout& layout, EchoMethod method) {
  const Logbook::Totals& totals = logbook.totals();
  if (report.rate && *report.rate >= *report.rate_limit) {
    return {
        EchoTrouble::unstable_rate,
        fmt::format(
            "The rate {} is past the stability limit of {} for this far end, so the filter's error grows. "
            "Try a rate of {}.",
            rounded(*report.rate), rounded(*report.rate_limit), rounded(*report.rate_limit / 4, 2))};
  }
  if (totals.blocks == 0)
    return {EchoTrouble::silent_far, "The far end is silent, so there is no echo to remove."};
  if (totals.mic < silent_power * static_cast<double>(totals.blocks * layout.block)) {
    return {EchoTrouble::silent_mic, "The microphone is silent while the far end plays."};
  }
  if (report.filter_reduction_db < little_db) {
    // Good cancelling places the echo better than the search does, and half a second of it proves one.
    if (often_does_well(totals) || (!report.delay_ms && totals.well_cancelled > layout.blocks(500)))
      report.delay_ms = strongest_tap_ms(report, layout);
    return why_little(report, logbook, layout, method);
  }
  report.delay_ms = strongest_tap_ms(report, layout);
  return {};
}

}  // namespace

void explain(EchoReport& report, const Logbook& logbook, const Layout& layout, EchoMethod method) {
  const Logbook::Totals& totals = logbook.totals();
  report.echo_reduction_db = decibels(totals.mic, totals.out);
  report.filter_reduction_db = decibels(totals.filter_in, totals.filter_out);
  report.clipped_share = static_cast<double>(totals.clipped) /
                         static_cast<double>(std::max<std::size_t>(totals.blocks * layout.block, 1));
  report.levels = logbook.levels();

  const Cause cause = find_cause(report, logbook, layout, method);
  report.trouble = cause.trouble;
  // The tracker is only as good as the filter.
  if (cause.trouble != EchoTrouble::none && cause.trouble != EchoTrouble::drift && !often_does_well(totals))
    report.drift_ppm.reset();
  if (cause.trouble == EchoTrouble::none) {
    report.message =
        fmt::format("Removed {:.1f} dB while the far end played. The echo comes {:.1f} ms after it.",
                    report.echo_reduction_db, *report.delay_ms);
  } else if (cause.trouble == EchoTrouble::silent_far || cause.trouble == EchoTrouble::silent_mic ||
             cause.trouble == EchoTrouble::unstable_rate) {
    report.message = cause.words;
  } else {
    report.message = fmt::format("The filter removed only {:.1f} dB. {}",
                                 std::max(report.filter_reduction_db, 0.0), cause.words);
  }
  if (report.bad_samples > 0) {
    report.message +=
        fmt::format(" Silence stands in for {} with no usable value.", counted(report.bad_samples, "sample"));
  }
}

}  // namespace echo
}  // namespace thalweg
