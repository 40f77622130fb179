#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/echo/cancel_echo.hpp>

#include "commands.hpp"
#include "monitor.hpp"
#include "report.hpp"
#include "run_files.hpp"

namespace thalweg::cli {
namespace {

constexpr int interrupted_status = 130;

EchoOptions echo_options_from(const Arguments& arguments) {
  EchoOptions options{.method = echo_method_named(arguments.text("--method").value_or("auto")),
                      .suppress = !arguments.has("--no-suppress"),
                      .rate = arguments.number("--rate")};
  options.tail_ms = arguments.number("--tail-ms").value_or(options.tail_ms);
  return options;
}

EchoResult watched_run(const EchoFiles& files, const EchoOptions& options) {
  Options watch;
  const Monitor monitor(watch);
  return cancel_echo(files, options, watch);
}

plot::Panel levels_panel(const EchoLevels& levels, const std::string& suffix) {
  const auto series = [&](const char* label, const std::vector<float>& powers) {
    plot::Series line{label};
    for (const float power : powers) {
      line.x.push_back((static_cast<double>(line.x.size()) + 0.5) * levels.seconds_each);
      line.y.push_back(10 * std::log10(std::max(power, 1e-10F)));
    }
    return line;
  };
  return {"Levels" + suffix,
          {"time (s)"},
          {"dB of full scale"},
          {series("far end", levels.far), series("microphone", levels.mic), series("output", levels.out)}};
}

plot::Panel path_panel(const EchoReport& report, int sample_rate, const std::string& suffix) {
  plot::Series taps{.y = {report.path.begin(), report.path.end()}};
  for (std::size_t i = 0; i < taps.y.size(); ++i) {
    taps.x.push_back(report.path_start_ms + 1000 * static_cast<double>(i) / sample_rate);
  }
  return {"Learned echo path" + suffix, {"time after the far end (ms)"}, {"weight"}, {taps}};
}

plot::Figure figure_of(const EchoResult& result, const std::string& title) {
  plot::Figure figure{.title = title, .columns = 2};
  for (std::size_t c = 0; c < result.channels.size(); ++c) {
    const std::string suffix = result.channels.size() > 1 ? fmt::format(", channel {}", c + 1) : "";
    figure.panels.push_back(levels_panel(result.channels[c].levels, suffix));
    figure.panels.push_back(path_panel(result.channels[c], result.sample_rate, suffix));
  }
  return figure;
}

Json json_of(const EchoReport& report) {
  Json json;
  json.set("message", report.message).set("trouble", name_of(report.trouble));
  json.set("echo_reduction_db", report.echo_reduction_db)
      .set("filter_reduction_db", report.filter_reduction_db);
  json.set("delay_ms", report.delay_ms).set("drift_ppm", report.drift_ppm);
  if (report.rate) json.set("rate", report.rate).set("rate_limit", report.rate_limit);
  return json.set("bad_samples", report.bad_samples).set("clipped_share", report.clipped_share);
}

Json json_of(const EchoResult& result, EchoMethod method) {
  EchoReport first = result.channels.front();
  if (result.channels.size() > 1)
    first.message.insert(0, fmt::format("Channel 1 of {}: ", result.channels.size()));
  Json json = json_of(first);
  json.set("method", name_of(method))
      .set("seconds", result.seconds)
      .set("sound_seconds", result.sound_seconds);
  json.set("far_channels", result.far_channels)
      .set("interrupted", result.interrupted)
      .set("notes", result.notes);
  Json channels = Json::array();
  for (const EchoReport& report : result.channels) channels.append(json_of(report));
  return json.set("channels", channels);
}

std::string text_of(const EchoResult& result) {
  if (result.interrupted) return "Interrupted. No output was written.\n";
  std::string text;
  for (std::size_t c = 0; c < result.channels.size(); ++c) {
    const EchoReport& report = result.channels[c];
    if (result.channels.size() > 1) text += fmt::format("Channel {}: ", c + 1);
    text += report.message + "\n";
    if (std::abs(report.drift_ppm.value_or(0)) >= 5) {
      text += fmt::format("  clock drift {:+.0f} ppm\n", *report.drift_ppm);
    }
    if (report.rate)
      text += fmt::format("  rate {:.3g}, stable below {:.3g}\n", *report.rate, *report.rate_limit);
  }
  if (result.far_channels > 1) {
    text += fmt::format("The far end's {} channels were mixed to one.\n", result.far_channels);
  }
  for (const std::string& note : result.notes) text += note + "\n";
  return text;
}

int run(const Arguments& arguments) {
  const EchoFiles files{*arguments.text("--far"), *arguments.text("--mic"), *arguments.text("--out"),
                        arguments.number("--far-shift-ms").value_or(0)};
  if (files.out == "-") arguments.refuse({"--json"}, "while the sound takes standard output");
  const EchoOptions options = echo_options_from(arguments);
  RunFiles plot_file(arguments);
  const EchoResult result = watched_run(files, options);
  if (!result.interrupted) plot_file.write_plot([&] { return figure_of(result, files.mic); });
  return plot_file.finish(result.interrupted ? interrupted_status : 0, json_of(result, options.method),
                          [&] { return text_of(result); });
}

}  // namespace

Command cancel_echo_command() {
  using Kind = Option::Kind;
  return {"cancel-echo",
          "Remove a loudspeaker's echo from a microphone's recording",
          "cancel-echo --far played.wav --mic recorded.wav --out clean.wav",
          {},
          {{"Files",
            {{"--far", "FILE", "What the loudspeaker played", Kind::input_file, true},
             {"--mic", "FILE", "What the microphone recorded", Kind::input_file, true},
             {"--out", "FILE", "The recording without the echo", Kind::output_file, true},
             {"--plot", "FILE.svg", "Draw the levels over time and the learned echo path", Kind::output_file},
             {"--far-shift-ms", "N", "Make the far end later by this much, or earlier if negative"}}},
           {"Method",
            {{"--method", "NAME", "auto (the default), lms or nlms"},
             {"--tail-ms", "N", "How long the echo lasts; 256 by default"},
             {"--no-suppress", "", "Leave the echo that the filter misses"},
             {"--rate", "R", "The learning rate of lms or nlms"},
             {"--threads", "N", "The most threads to use; one is all that it needs"}}}},
          run};
}

}  // namespace thalweg::cli
