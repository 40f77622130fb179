#include <thalweg/models/network_model.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <thalweg/base/error.hpp>
#include <thalweg/io/unicode.hpp>

#include "models/model_file.hpp"

namespace thalweg {
namespace {

using nlohmann::json;

json json_of(const Scaling& scaling) {
  json object;
  object["centres"] = scaling.centres;
  object["spreads"] = scaling.spreads;
  object["compresses"] = scaling.compresses;
  return object;
}

Scaling scaling_of(const json& object) {
  return {object.at("centres").get<Vector>(), object.at("spreads").get<Vector>(),
          object.at("compresses").get<bool>()};
}

NetworkData data_of(const DesignRows& rows) {
  return {rows.dense, {rows.target.data(), rows.target.size(), 1}, rows.weights};
}

// The options of the first run may be repeated, but may not ask for anything else.
void refuse_other_columns(const DesignOptions& options, const Coding& coding) {
  const auto refuse = [](std::string_view what, const std::string& name) {
    throw Error(fmt::format("The network to resume {} {}.", what, cited(name)));
  };
  const auto feature = [&](const std::string& name) {
    return std::ranges::find(coding.features, name, &Feature::name);
  };
  if (!options.target.empty() && options.target != coding.target)
    refuse("has another target,", coding.target);
  for (const std::string& name : options.drop) {
    if (feature(name) != coding.features.end()) refuse("needs the column", name);
  }
  for (const std::string& name : options.features) {
    if (feature(name) == coding.features.end()) refuse("does not use the column", name);
  }
  for (const Feature& used : coding.features) {
    if (!options.features.empty() && std::ranges::count(options.features, used.name) == 0)
      refuse("needs the column", used.name);
    if (used.kind != ColumnKind::text && std::ranges::count(options.categorical, used.name) > 0)
      refuse("takes numbers in", used.name);
  }
  if (coding.classes.empty() && std::ranges::count(options.categorical, coding.target) > 0)
    refuse("predicts numbers in", coding.target);
}

}  // namespace

NetworkModel::NetworkModel(Coding coding, Network network)
    : coding_(std::move(coding)), network_(std::move(network)) {
  network_.validate();
  if (network_.shape.inputs() != coding_.width() || network_.classifies == coding_.classes.empty() ||
      network_.shape.outputs() != std::max<std::size_t>(coding_.classes.size(), 1)) {
    throw Error("The network does not fit its columns and classes.");
  }
}

void NetworkModel::predict(const DesignRows& inputs, Matrix& out) const {
  thalweg::predict(network_, inputs.dense, out.view());
}

std::string NetworkModel::saved() const {
  json contents;
  contents["widths"] = network_.shape.widths;
  contents["activation"] = name_of(network_.shape.activation);
  contents["input_scaling"] = json_of(network_.input_scaling);
  contents["target_scaling"] = json_of(network_.target_scaling);
  contents["parameters"] = network_.parameters;
  return model_file_text("network", coding_, std::move(contents));
}

std::unique_ptr<Model> load_network_model(Coding coding, const json& contents) {
  Network network{.shape = {whole_numbers(contents.at("widths"), "The widths of its layers"),
                            activation_named(contents.at("activation").get<std::string>())},
                  .parameters = contents.at("parameters").get<std::vector<float>>(),
                  .classifies = !coding.classes.empty(),
                  .input_scaling = scaling_of(contents.at("input_scaling")),
                  .target_scaling = scaling_of(contents.at("target_scaling"))};
  return std::make_unique<NetworkModel>(std::move(coding), std::move(network));
}

NetworkProblem read_network_problem(const std::string& path, DesignOptions options,
                                    const std::optional<std::string>& resume) {
  NetworkProblem problem;
  if (resume) {
    const std::unique_ptr<Model> model = load_model(*resume);
    const auto* saved = dynamic_cast<const NetworkModel*>(model.get());
    if (saved == nullptr)
      throw Error("Only a network can be resumed, and this model is not one.", {.file = *resume});
    refuse_other_columns(options, saved->coding());
    options.coding = saved->coding();
    problem.start = saved->network();
  }
  options.dense_only = true;
  problem.design = read_design(path, options);
  return problem;
}

NetworkFit train_network(NetworkProblem& problem, NetworkOptions options) {
  TableDesign& design = problem.design;
  options.classes = design.coding.classes.size();
  options.start = problem.start;
  if (design.validation) options.validation = data_of(*design.validation);
  NetworkFit fit = train_network(data_of(design.training), options);
  design.use.rows_used = fit.training_rows;
  design.use.rows_held_out = fit.validation_rows;
  return fit;
}

plot::Figure training_figure(const std::string& title, const NetworkFit& fit) {
  plot::Series training{.label = "training"}, validation{.label = "validation", .mark = plot::Mark::dashed};
  for (const Checkpoint& checkpoint : fit.checkpoints) {
    training.x.push_back(checkpoint.epoch);
    training.y.push_back(checkpoint.loss);
    validation.y.push_back(checkpoint.validation_loss.value_or(not_a_number));
  }
  validation.x = training.x;
  plot::Panel panel{
      .x = {"epoch"},
      .y = {fit.network.classifies ? "negative log-likelihood" : "mean squared error", plot::Scale::log},
      .series = {training}};
  if (fit.validation_metrics) {
    panel.series.push_back(validation);
    panel.series.push_back(
        {"weights kept", {validation.x[fit.kept]}, {validation.y[fit.kept]}, plot::Mark::cross});
  }
  return {title, {panel}};
}

}  // namespace thalweg
