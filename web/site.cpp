#include "site.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>
#include <thalweg/minimize/formula_objective.hpp>
#include <thalweg/plot/trail.hpp>

#include "plot/ticks.hpp"

namespace thalweg::web {
namespace {

constexpr std::size_t most_formula_bytes = 20'000;
constexpr std::size_t most_parameters = 300;
constexpr std::size_t most_columns = 6;
constexpr double seconds_for_a_descent = 3;

// θ2 comes before θ10.
bool in_natural_order(const std::string& one, const std::string& other) {
  const auto key = [](std::string_view name) {
    return std::tuple(name.substr(0, name.find_last_not_of("0123456789") + 1), name.size(), name);
  };
  return key(one) < key(other);
}

Loss loss_of(const std::string& text) {
  if (text.size() > most_formula_bytes) {
    throw Error(
        fmt::format("The explorer takes a formula of up to {}.", counted(most_formula_bytes, "byte")));
  }
  const Formula formula(text);
  std::vector<std::string> names = formula.variables();
  std::ranges::sort(names, in_natural_order);
  if (names.empty()) throw Error("This formula has no parameter to move. Use a name in it, such as x.");
  return {text, names, objective_of(formula, names)};
}

// Digits that the page never shows would double the size of an export.
double shortened(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(not_a_number);
}

Vector shortened(Vector values, int digits) {
  for (double& value : values) value = shortened(value, digits);
  return values;
}

Json json_of(plot::Point place) {
  return std::isfinite(place.x) && std::isfinite(place.y) ? Json{place.x, place.y} : Json();
}

// On a grid of a ten-thousandth of the view, which is finer than any screen and halves the text.
double coarse(double value, plot::Interval range) {
  const double per_unit = std::pow(10.0, std::ceil(4 - std::log10(range.width())));
  return std::round(value * per_unit) / per_unit;
}

Json json_of(const plot::Contour& contour, plot::View view) {
  Json rings = Json::array();
  for (const std::vector<plot::Point>& ring : contour.rings) {
    Json& places = rings.emplace_back();
    for (const plot::Point place : ring) places.push_back({coarse(place.x, view.x), coarse(place.y, view.y)});
  }
  return {{"level", contour.level}, {"rings", std::move(rings)}};
}

std::string manner_of(const plot::Trail& trail, bool arrives) {
  if (trail.result.outcome == Outcome::diverged) return "diverges";
  if (trail.result.outcome == Outcome::unbounded) return "falls without end";
  if (trail.result.outcome == Outcome::invalid_start) return "cannot start";
  if (!trail.regime) return "";
  if (!arrives && trail.gentlest_is_slowest) return trail.crawls ? "crawls" : "glides";
  if (trail.regime == Regime::gliding || trail.regime == Regime::one_step) return "glides";
  return trail.regime == Regime::zigzagging ? "zig-zags" : "bounces";
}

// The library's verdict counts the steps to full precision, which would contradict an arrival.
std::string verdict_of(const Result& result, std::optional<std::size_t> arrival) {
  if (!arrival || result.outcome != Outcome::stopped || !result.diagnosis) return result.message;
  return fmt::format("It arrives at step {}. {}", *arrival, result.diagnosis->message);
}

}  // namespace

const Method& method_named(const std::string& name) { return method_of({.method = name}); }

Site::Site(Spot spot, const std::optional<Loss>& own_loss)
    : spot_(std::move(spot)), loss_(spot_.formula.empty() && own_loss ? *own_loss : loss_of(spot_.formula)) {
  if (names().empty() || names().size() > most_parameters) {
    throw Error(fmt::format("The explorer maps a loss of 1 to {} parameters, and this one has {}.",
                            most_parameters, names().size()));
  }
  Vector start;
  for (const std::string& name : names()) {
    // Unequal and positive, as zeros and ones are often the minimum, a saddle or outside the domain.
    const double usual = spot_.formula.empty() ? 0 : 2.5 - static_cast<double>(start.size() % 2);
    start.push_back(spot_.start.contains(name) ? spot_.start.at(name) : usual);
  }
  survey_ = plot::survey_of(loss_.objective, start, seconds_for_a_descent);
  choose_plane();
}

void Site::choose_plane() {
  const std::size_t size = names().size();
  const auto index_of = [&](const std::string& name) {
    return static_cast<std::size_t>(std::ranges::find(names(), name) - names().begin());
  };
  const std::vector<std::string>& asked = spot_.slice;
  columns_ = {0, 1};
  if (asked.size() == 2 && asked[0] != asked[1] && index_of(asked[0]) < size && index_of(asked[1]) < size) {
    columns_ = {index_of(asked[0]), index_of(asked[1])};
  }
  columns_.resize(std::min<std::size_t>(size, 2));
  if (asked.size() == 1 && size > 1) {
    plane_ = plot::plane_of_curvature(loss_.objective, survey_.centre());
    slice_ = {""};
  } else {
    plane_ = plot::Plane::of_parameters(survey_.centre(), columns_[0], size > 1 ? columns_[1] : 1);
    for (const std::size_t column : columns_) slice_.push_back(names()[column]);
  }
  for (std::size_t i = 0; i < size && columns_.size() < most_columns; ++i) {
    if (std::ranges::count(columns_, i) == 0) columns_.push_back(i);
  }
}

Spot Site::dragged_to(plot::Point place) const {
  const plot::Point old = plane_.project(survey_.start);
  Spot spot = spot_;
  for (std::size_t i = 0; i < names().size(); ++i) {
    const double off_the_plane = survey_.start[i] - old.x * plane_.across[i] - old.y * plane_.up[i];
    spot.start[names()[i]] = off_the_plane + place.x * plane_.across[i] + place.y * plane_.up[i];
  }
  return spot;
}

plot::View Site::opening_view() const { return plot::opening_view(loss_.objective, survey_, plane_); }

plot::RateDial Site::rates_for(const Settings& settings) const {
  Options options{.method = settings.method, .momentum = settings.momentum, .names = names()};
  if (!method_named(settings.method).takes_rate) options = {.method = "gd", .names = names()};
  return plot::rate_dial(loss_.objective, survey_, options);
}

std::vector<Settings> Site::telling_runs() const {
  const plot::RateDial dial = rates_for({});
  std::vector<Settings> runs;
  for (const double share : {0.1, 0.4, 0.85, 1.05})
    runs.push_back({.rate = dial.stop_near(share * dial.unit)});
  return runs;
}

Json Site::place_of(ConstSpan point) const {
  return place_of(point, point.size() == 1 ? plot::loss_at(loss_.objective, point) : 0);
}

Json Site::place_of(ConstSpan point, double loss) const {
  return json_of(point.size() == 1 ? plot::Point{point[0], loss} : plane_.project(point));
}

double Site::arrival_distance() const { return shortened(plot::round_step(survey_.length / 100), 1); }

std::string Site::note() const {
  const char* centre = survey_.minimum ? "minimum" : "start";
  if (names().size() > 2) {
    return fmt::format(
        "The map is a slice through the {}. The runs move in all {} parameters, and you see their shadows.",
        centre, names().size());
  }
  return slice_.size() < names().size() ? fmt::format("The axes measure the distance from the {}.", centre)
                                        : "";
}

Json Site::survey() const {
  std::vector<std::string> axes = slice_;
  if (axes.size() == 1)
    axes = names().size() == 1 ? std::vector<std::string>{names()[0], "loss"}
                               : std::vector<std::string>{"gentlest direction", "stiffest direction"};
  std::string plane = loss_.title + '\n' + axes[0] + '\n' + axes[1];
  for (const double value : plane_.origin) plane += '\n' + rounded(value, 8);
  Json columns = Json::array();
  for (const std::size_t column : columns_) columns.push_back(names()[column]);
  Json runs = Json::array();
  for (const Settings& run : telling_runs()) runs.push_back(web::json_of(run));
  return {{"names", names()},
          {"start", survey_.start},
          {"place", place_of(survey_.start)},
          {"minimum", survey_.minimum ? place_of(*survey_.minimum) : Json()},
          {"slice", slice_},
          {"plane", plane},
          {"axes", axes},
          {"view", web::json_of(opening_view())},
          {"columns", columns},
          {"within", arrival_distance()},
          {"runs", runs},
          {"note", note()}};
}

Json Site::ground(plot::View view, const Detail& detail) const {
  Json contours = Json::array();
  Json curve = Json::array();
  Json minima = Json::array();
  if (names().size() == 1) {
    for (const plot::Point place : plot::sample_curve(loss_.objective, view.x))
      curve.push_back(json_of(place));
  } else {
    const plot::Field field =
        plot::sample_ground(loss_.objective, plane_, view, detail.seconds, {}, detail.grid);
    for (const plot::Contour& contour : plot::contours_of(field, detail.contours))
      contours.push_back(json_of(contour, view));
    if (names().size() == 2 && !loss_.objective.quadratic) {
      for (const Vector& minimum : plot::minima_of(loss_.objective, plane_, field, detail.seconds / 4)) {
        minima.push_back(place_of(minimum));
      }
    }
  }
  return {{"view", web::json_of(view)},
          {"contours", std::move(contours)},
          {"curve", std::move(curve)},
          {"minima", std::move(minima)}};
}

Json Site::dial(const Settings& settings) const {
  const plot::RateDial dial = rates_for(settings);
  const bool takes_rate = method_named(settings.method).takes_rate;
  Json factors = Json::array();
  for (const auto& [name, sizes] : dial.directions) factors.push_back({{"name", name}, {"sizes", sizes}});
  std::string note = fmt::format(
      "Each step {}multiplies the error in a direction by a factor. The worst one (thick) sets the pace{}",
      takes_rate ? "" : "of plain gradient descent ",
      dial.best ? ", and the best rate makes it least." : ".");
  if (!loss_.objective.quadratic)
    note += survey_.judged_at_minimum ? " This holds near the minimum." : " This holds near the start.";
  if (factors.empty()) {
    note = settings.method == "adam" ? "Adam rescales each parameter as it goes, so its factors and its "
                                       "limit change from step to step."
                                     : "No direction curves up here, so there is no limit and no best rate.";
  }
  return {{"step", dial.stops.front()},
          {"most", dial.stops.back()},
          {"suggested", takes_rate ? Json(dial.stop_near(0.3 * dial.unit)) : Json()},
          {"best", or_null(dial.best)},
          {"limit", or_null(dial.limit)},
          {"rates", dial.rates},
          {"factors", factors},
          {"worst", dial.worst},
          {"note", note}};
}

Json Site::trail(const Settings& settings, const Rules& rules) const {
  const plot::Trail trail = plot::trace(loss_.objective, survey_,
                                        {.method = settings.method,
                                         .rate = settings.rate,
                                         .momentum = settings.momentum,
                                         .weight_decay = settings.weight_decay,
                                         .schedule = schedule_named(settings.schedule),
                                         .stop = {.steps = rules.steps, .seconds = seconds_for_a_descent},
                                         .names = names()});
  const auto listed_part = [&](const Vector& values) {
    Json part = Json::array();
    for (const std::size_t column : columns_) part.push_back(shortened(values[column], 4));
    return part;
  };
  const plot::Plane directions{Vector(names().size()), plane_.across, plane_.up};
  const Result& result = trail.result;
  Json places = Json::array(), downhill = Json::array(), points = Json::array(), gradients = Json::array();
  for (std::size_t step = 0; step < result.path.size(); ++step) {
    const plot::Point slope = directions.project(trail.gradients[step]);
    places.push_back(place_of(result.path[step], result.losses[step]));
    // On a curve, the way down is along the tangent.
    const double rise = names().size() == 1 ? slope.x * slope.x : slope.y;
    downhill.push_back(json_of(plot::Point{shortened(-slope.x, 3), shortened(-rise, 3)}));
    points.push_back(listed_part(result.path[step]));
    gradients.push_back(listed_part(trail.gradients[step]));
  }
  const std::optional<std::size_t> arrival = trail.arrival(rules.within.value_or(arrival_distance()));
  return {{"places", std::move(places)},
          {"downhill", std::move(downhill)},
          {"points", std::move(points)},
          {"gradients", std::move(gradients)},
          {"losses", result.losses},
          {"distances", shortened(trail.distances, 4)},
          {"miss_angles", shortened(trail.miss_angles, 4)},
          {"bottom", trail.bottom ? place_of(*trail.bottom) : Json()},
          {"stops",
           {{"gradient", or_null(trail.gradient_stop(rules.gradient_tolerance))},
            {"loss_change", or_null(trail.loss_change_stop(rules.loss_tolerance))},
            {"arrival", or_null(arrival)}}},
          {"outcome", name_of(result.outcome)},
          {"manner", manner_of(trail, arrival.has_value())},
          {"message", verdict_of(result, arrival)}};
}

}  // namespace thalweg::web
