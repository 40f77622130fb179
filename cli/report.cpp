#include "report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/output_file.hpp>

#include "text_table.hpp"

namespace thalweg::cli {
namespace {

Json json_of(const std::vector<Share>& shares) {
  Json object = Json::named({}, {});
  for (const Share& part : shares) object.set(part.name, part.share);
  return object;
}

void add_curvature(Json& report, const Curvature& curvature) {
  report.set("curvature_min", curvature.min)
      .set("curvature_max", curvature.max)
      .set("curvature_min_is_bound", curvature.min_is_bound)
      .set("condition_number", curvature.condition_number)
      .set("rate_limit", curvature.rate_limit)
      .set("best_rate", curvature.best_rate)
      .set("stiffest", json_of(curvature.stiffest))
      .set("gentlest", json_of(curvature.gentlest));
}

// The formula around the fault, with marks under the place.
std::string pointer_into_formula(const Place& place) {
  constexpr std::size_t context = 40;
  std::string shown, marks;
  std::size_t position = 0;
  const std::size_t marked = std::clamp<std::size_t>(place.length, 1, context);
  for (const char byte : place.formula) {
    const bool begins_character = (byte & 0xc0) != 0x80;
    position += begins_character ? 1 : 0;
    if (position + context < place.position || position >= place.position + marked + context) continue;
    shown += static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
    if (begins_character && position < place.position) marks += ' ';
  }
  return fmt::format("  {}\n  {}{}\n", shown, marks, std::string(marked, '^'));
}

}  // namespace

Json json_of(const Run& run) {
  return Json()
      .set("outcome", name_of(run.outcome))
      .set("message", run.message)
      .set("stopped_by", name_of(run.stopped_by))
      .set("method", run.method)
      .set("steps", run.steps)
      .set("evaluations", run.evaluations)
      .set("start_loss", run.start_loss)
      .set("loss", run.loss)
      .set("seconds", run.seconds);
}

Json json_of(const Analysis& analysis, const std::vector<std::string>& names) {
  Json report, at_minimum;
  report.set("message", analysis.message)
      .set("loss", analysis.loss)
      .set("gradient", Json::named(names, analysis.gradient));
  add_curvature(report, analysis.curvature);
  if (analysis.at_minimum) add_curvature(at_minimum, *analysis.at_minimum);
  report.set("exact", analysis.exact)
      .set("minimum", analysis.minimum ? Json::named(names, *analysis.minimum) : Json())
      .set("at_minimum", at_minimum)
      .set("miss_angle_degrees", analysis.miss_angle_degrees)
      .set("products", analysis.products);
  if (analysis.rate) {
    report.set("rate", analysis.rate)
        .set("factors", analysis.factors)
        .set("regime", analysis.regime ? Json(name_of(*analysis.regime)) : Json())
        .set("steps_needed", analysis.steps_needed);
  }
  return report;
}

std::string summary_of(const Run& run) {
  return fmt::format("{}\nLoss {} (from {}) by {}: {}, {}, {} s.\n", run.message, rounded(run.loss, 8),
                     rounded(run.start_loss, 6), run.method, counted(run.steps, "step"),
                     counted(run.evaluations, "evaluation"), rounded(run.seconds, 2));
}

void print_json(const Json& report) { write_file("-", report.text() + '\n'); }

void print_text(const Arguments& arguments, const std::string& text) {
  arguments.standard_output_taken() ? fmt::print(stderr, "{}", printable(text))
                                    : write_file("-", printable(text));
}

int exit_status(const Run& run) {
  if (run.stopped_by == StoppedBy::interrupt) return 130;
  return succeeded(run.outcome) ? 0 : 1;
}

int report_error(const Error& error, bool as_json) {
  const Place& place = error.place();
  if (as_json) {
    Json report = Json().set("outcome", "error").set("message", error.what());
    if (!place.file.empty()) report.set("file", place.file);
    if (place.line > 0) report.set("line", place.line);
    if (place.column > 0) report.set("column", place.column);
    if (place.position > 0) report.set("position", place.position);
    if (std::puts(report.text().c_str()) >= 0 && std::fflush(stdout) == 0) return 2;
  }
  const bool in_formula = place.position > 0 && !place.formula.empty();
  const std::string text =
      fmt::format("thalweg: {}\n{}", error.what(), in_formula ? pointer_into_formula(place) : "");
  std::fputs(printable(text).c_str(), stderr);
  return 2;
}

}  // namespace thalweg::cli
