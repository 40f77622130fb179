#include "explorer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

#include "embedded.hpp"
#include "site.hpp"

namespace thalweg::web {
namespace {

struct Preset {
  std::string name;
  Scene scene;
};

std::vector<Preset> all_presets() {
  std::vector<Preset> presets;
  for (const Json& entry : Json::parse(presets_text))
    presets.push_back({entry.at("name"), scene_from(entry)});
  return presets;
}

Scene preset_scene(const std::string& name) {
  const std::vector<std::string> names = preset_names();
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error(fmt::format("There is no preset '{}'. The presets are {}.", name, listed(names)));
  return all_presets()[static_cast<std::size_t>(found - names.begin())].scene;
}

// Every method at every rate. With no rates, plain descent on its own gets the telling ones.
std::vector<Settings> runs_of(const ExploreOptions& options, const Site& site) {
  std::vector<std::string> methods = options.methods;
  if (methods.empty()) methods = {options.momentum ? "momentum" : "gd"};
  if (methods == std::vector<std::string>{"gd"} && options.rates.empty() && !options.momentum) {
    std::vector<Settings> runs = site.telling_runs();
    // In a table's own units, no fixed rate is likely to arrive.
    if (options.loss && options.methods.empty()) runs.push_back({.method = "auto"});
    return runs;
  }
  const auto any_takes = [&](bool Method::* setting) {
    return std::ranges::any_of(methods, [&](const std::string& name) { return method_named(name).*setting; });
  };
  if (!options.rates.empty() && !any_takes(&Method::takes_rate))
    throw Error("None of these methods takes a rate.");
  if (options.momentum && !any_takes(&Method::takes_momentum))
    throw Error("None of these methods takes a momentum.");
  std::vector<Settings> runs;
  for (const std::string& name : methods) {
    const Method& method = method_named(name);
    const std::optional<double> momentum = method.takes_momentum ? options.momentum : std::nullopt;
    if (!method.takes_rate || options.rates.empty()) runs.push_back({.method = name, .momentum = momentum});
    for (const double rate : method.takes_rate ? options.rates : Vector{})
      runs.push_back({name, rate, momentum});
  }
  if (runs.size() > most_runs)
    throw Error(fmt::format("A race has at most {} runs, and this one has {}.", most_runs, runs.size()));
  for (const Settings& run : runs)
    validate(Options{.method = run.method, .rate = run.rate, .momentum = run.momentum});
  return runs;
}

void require_known(const ExploreOptions& options, const std::vector<std::string>& names) {
  for (const auto& [name, value] : options.start) {
    if (std::ranges::count(names, name) > 0) continue;
    throw Error(fmt::format("The start names '{}', but the parameters are {}.{}", name, listed(names),
                            suggestion(name, names)));
  }
}

Json methods_json() {
  Json list = Json::array();
  for (const Method& method : methods()) {
    Json takes = method.takes_rate ? Json::array({"rate", "schedule", "weight_decay"}) : Json::array();
    if (method.takes_momentum) takes.push_back("momentum");
    list.push_back({{"name", method.name}, {"summary", method.summary}, {"takes", takes}});
  }
  return list;
}

// The runs that differ at most in their rate.
struct Sweep {
  Settings settings;
  std::vector<std::optional<double>> rates;  ///< Each stop of the slider, and each rate in the race.
};

std::vector<Sweep> sweeps_of(const Site& site, const Scene& scene) {
  constexpr std::size_t most_recorded_steps = 250'000;
  std::vector<Sweep> sweeps;
  for (Settings settings : scene.runs) {
    const std::optional<double> rate = std::exchange(settings.rate, std::nullopt);
    auto sweep = std::ranges::find(sweeps, settings, &Sweep::settings);
    if (sweep == sweeps.end()) {
      const Vector stops =
          method_named(settings.method).takes_rate ? site.rates_for(settings).stops : Vector{};
      sweep = sweeps.insert(sweep, {settings, {stops.begin(), stops.end()}});
    }
    if (std::ranges::count(sweep->rates, rate) == 0) sweep->rates.push_back(rate);
  }
  std::size_t runs = 0;
  for (const Sweep& sweep : sweeps) runs += sweep.rates.size();
  if (runs * scene.rules.steps > most_recorded_steps) {
    throw Error(fmt::format("This export holds {} for its sliders, so each may have up to {}.",
                            counted(runs, "run"), counted(most_recorded_steps / runs, "step")));
  }
  return sweeps;
}

Json recording_of(const Site& site, const Scene& scene) {
  Json methods = Json::array();
  for (const auto& [settings, rates] : sweeps_of(site, scene)) {
    Json sweep = Json::array();
    for (Settings run = settings; const std::optional<double> rate : rates) {
      run.rate = rate;
      sweep.push_back({{"rate", or_null(rate)}, {"trail", site.trail(run, scene.rules)}});
    }
    methods.push_back(
        {{"settings", json_of(settings)}, {"dial", site.dial(settings)}, {"sweep", std::move(sweep)}});
  }
  // Wider than the view, to fill a frame of any shape and leave room to pan.
  const plot::View view = scene.view.value_or(site.opening_view());
  const plot::View wide{{view.x.at(-0.6), view.x.at(1.6)}, {view.y.at(-0.6), view.y.at(1.6)}};
  return {{"survey", site.survey()},
          {"ground", site.ground(wide, {.grid = 321, .contours = 32, .seconds = 10})},
          {"methods", std::move(methods)}};
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

struct Explorer::State {
  std::optional<Loss> own_loss;
  std::vector<Preset> presets = all_presets();  ///< The page opens on the first.
  bool asks = false;
  std::optional<Site> last_site;  ///< The requests for one picture all concern the same spot.

  const Site& site_at(const Spot& spot) {
    if (!last_site || last_site->spot() != spot) last_site.emplace(spot, own_loss);
    return *last_site;
  }

  Json answer(std::string_view topic, const Json& request) {
    const Scene scene = scene_from(request);
    const Site& site = site_at(scene.spot);
    if (topic == "trail") return site.trail(settings_from(request.at("run")), scene.rules);
    if (topic == "dial") return site.dial(settings_from(request.at("run")));
    if (topic == "ground") return site.ground(scene.view ? *scene.view : site.opening_view(), {});
    if (topic != "survey") throw Error("The topics are survey, ground, dial and trail.");
    if (!request.contains("drag_to") || request["drag_to"].is_null()) return site.survey();
    const auto [x, y] = request["drag_to"].get<std::array<double, 2>>();
    return site_at(site.dragged_to({x, y})).survey();
  }

  std::string page(Json recording) const {
    Json scenes = Json::array();
    for (const auto& [name, scene] : presets) scenes.push_back({{"name", name}, {"scene", json_of(scene)}});
    const Json opening{{"presets", scenes},
                       {"title", own_loss ? own_loss->title : ""},
                       {"asks", asks},
                       {"methods", methods_json()},
                       {"schedules", {"constant", "step", "cosine", "warmup"}},
                       {"most_runs", most_runs},
                       {"most_steps", most_steps},
                       {"recording", std::move(recording)}};
    constexpr std::string_view slot = "@opening@";
    const std::size_t place = page_template.find(slot);
    std::string text(page_template.substr(0, place));
    // With no < in it, no text of a user's can end the script element that holds it.
    for (const char letter : text_of(opening)) letter == '<' ? text += "\\u003c" : text += letter;
    return text.append(page_template.substr(place + slot.size()));
  }
};

Explorer::Explorer(const ExploreOptions& options) : state_(std::make_unique<State>()) {
  const bool own = !options.formula.empty() || options.loss;
  if (!options.formula.empty() + options.loss.has_value() + !options.preset.empty() > 1) {
    throw Error("Give a loss of your own or a preset, not both.");
  }
  Scene scene =
      own ? Scene{.spot = {options.formula}} : preset_scene(options.preset.empty() ? "bowl" : options.preset);
  state_->own_loss = options.loss;
  for (const auto& [name, value] : options.start) scene.spot.start[name] = value;
  if (!options.start.empty()) scene.view.reset();
  if (own && options.start.size() >= 2) scene.spot.slice = {options.start[0].first, options.start[1].first};
  // Among many coefficients, two picked blindly seldom show why a run is slow.
  const bool many = state_->own_loss && state_->own_loss->names.size() > 2;
  if (many && scene.spot.slice.empty()) scene.spot.slice = {""};
  scene.rules.steps = options.steps.value_or(scene.rules.steps);
  if (options.within) scene.rules.within = options.within;
  validate(scene.rules);

  const Site& site = state_->site_at(scene.spot);
  require_known(options, site.names());
  const bool own_runs = own || !options.methods.empty() || !options.rates.empty() || options.momentum;
  if (own_runs) {
    scene.runs = runs_of(options, site);
    scene.chosen = 0;
  }
  state_->asks = !own_runs && options.start.empty() && scene.spot == state_->presets[0].scene.spot;
  std::vector<Preset>& presets = state_->presets;
  const auto same = std::ranges::find(presets, scene.spot.formula,
                                      [](const Preset& preset) { return preset.scene.spot.formula; });
  const std::string name = same != presets.end() ? same->name
                           : state_->own_loss    ? "Your loss"
                                                 : "Your formula";
  if (same != presets.end()) presets.erase(same);
  presets.insert(presets.begin(), {name, scene});
}

Explorer::~Explorer() = default;

std::string Explorer::page() { return state_->page(nullptr); }

std::string Explorer::exported_page() {
  const Scene& scene = state_->presets[0].scene;
  return state_->page(recording_of(state_->site_at(scene.spot), scene));
}

Explorer::Answer Explorer::answer(std::string_view topic, std::string_view request) {
  try {
    return {false, text_of(state_->answer(topic, Json::parse(request)))};
  } catch (const Error& error) {
    return {true, text_of({{"error", error.cause()},
                           {"position", error.place().position},
                           {"length", error.place().length}})};
  } catch (const Json::exception& error) {
    return {true, text_of({{"error", fmt::format("The request has the wrong form: {}", error.what())}})};
  }
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (auto [name, scene] : all_presets()) {
    for (char& letter : name) letter = letter == ' ' ? '-' : static_cast<char>(std::tolower(letter));
    names.push_back(name);
  }
  return names;
}

}  // namespace thalweg::web
