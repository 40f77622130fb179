#include "scene.hpp"

#include <fmt/core.h>

#include <array>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

namespace thalweg::web {
namespace {

template <class T>
std::optional<T> read(const Json& json, const char* key) {
  const auto found = json.find(key);
  if (found == json.end() || found->is_null()) return {};
  return found->get<T>();
}

template <class T>
void read_into(T& value, const Json& json, const char* key) {
  value = read<T>(json, key).value_or(value);
}

void read_count_into(std::size_t& count, const Json& json, const char* key) {
  if (const auto number = read<double>(json, key))
    count = static_cast<std::size_t>(std::clamp(*number, 0.0, 1e9));
}

}  // namespace

void validate(const Rules& rules) {
  if (rules.steps < 1 || rules.steps > most_steps) {
    throw Error(fmt::format("The explorer runs from 1 to {}.", counted(most_steps, "step")));
  }
  if (rules.within && !(*rules.within >= 0)) {
    throw Error(fmt::format("The distance that counts as arrival cannot be {}.", rounded(*rules.within)));
  }
}

Settings settings_from(const Json& json) {
  Settings settings{.rate = read<double>(json, "rate"), .momentum = read<double>(json, "momentum")};
  read_into(settings.method, json, "method");
  read_into(settings.schedule, json, "schedule");
  read_into(settings.weight_decay, json, "weight_decay");
  return settings;
}

Scene scene_from(const Json& json) {
  Scene scene;
  read_into(scene.spot.formula, json, "formula");
  read_into(scene.spot.start, json, "start");
  read_into(scene.spot.slice, json, "slice");
  read_count_into(scene.rules.steps, json, "steps");
  scene.rules.within = read<double>(json, "within");
  read_into(scene.rules.gradient_tolerance, json, "gradient_tolerance");
  read_into(scene.rules.loss_tolerance, json, "loss_tolerance");
  validate(scene.rules);
  read_count_into(scene.chosen, json, "chosen");
  if (json.contains("runs")) {
    for (const Json& run : json["runs"]) scene.runs.push_back(settings_from(run));
  }
  if (const auto edges = read<std::array<double, 4>>(json, "view")) {
    scene.view = {{(*edges)[0], (*edges)[1]}, {(*edges)[2], (*edges)[3]}};
  }
  return scene;
}

Json json_of(const Settings& settings) {
  return {{"method", settings.method},
          {"rate", or_null(settings.rate)},
          {"momentum", or_null(settings.momentum)},
          {"schedule", settings.schedule},
          {"weight_decay", settings.weight_decay}};
}

Json json_of(const Scene& scene) {
  Json runs = Json::array();
  for (const Settings& run : scene.runs) runs.push_back(json_of(run));
  return {{"formula", scene.spot.formula},
          {"start", scene.spot.start},
          {"slice", scene.spot.slice},
          {"runs", runs},
          {"steps", scene.rules.steps},
          {"within", or_null(scene.rules.within)},
          {"gradient_tolerance", scene.rules.gradient_tolerance},
          {"loss_tolerance", scene.rules.loss_tolerance},
          {"view", scene.view ? json_of(*scene.view) : Json()},
          {"chosen", scene.chosen}};
}

Json json_of(plot::View view) { return {view.x.low, view.x.high, view.y.low, view.y.high}; }

}  // namespace thalweg::web
