#include <thalweg/models/pde_model.hpp>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "models/model_file.hpp"

namespace thalweg {
namespace {

using nlohmann::json;

class PdeModel final : public Model {
 public:
  explicit PdeModel(pde::Solution solution) : solution_(std::move(solution)) {
    pde::validate(solution_);
    for (const pde::Coordinate& range : solution_.frame.domain)
      coding_.features.push_back({.name = range.name});
    coding_.target = solution_.frame.unknowns.front().text;
  }

  const Coding& coding() const override { return coding_; }
  std::vector<std::string> targets() const override { return solution_.frame.unknown_names(); }

  void check(const Table& table) const override { pde::require_in_domain(solution_.frame, table); }

  void predict(const DesignRows& inputs, Matrix& out) const override {
    std::vector<Vector> coordinates(coding_.features.size(), Vector(out.rows()));
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis) {
      for (std::size_t row = 0; row < out.rows(); ++row) coordinates[axis][row] = inputs.dense(row, axis);
    }
    const std::vector<Vector> values = pde::evaluate(solution_, coordinates);
    for (std::size_t k = 0; k < values.size(); ++k) {
      for (std::size_t row = 0; row < out.rows(); ++row) out(row, k) = values[k][row];
    }
  }

  std::string saved() const override {
    const pde::Problem& frame = solution_.frame;
    json contents;
    contents["unknowns"] = frame.unknown_names();
    contents["constants"] = json::object();
    contents["conditions"] = json::array();
    for (const pde::Coordinate& range : frame.domain) {
      json& entry = contents["domain"].emplace_back();
      entry["low"] = range.low;
      entry["high"] = range.high;
      entry["periodic"] = range.periodic;
    }
    for (const pde::Constant& constant : frame.constants)
      contents["constants"][constant.name] = constant.value;
    for (const pde::Statement& condition : frame.conditions) contents["conditions"].push_back(condition.text);
    contents["widths"] = solution_.widths;
    contents["weights"] = solution_.weights;
    contents["offsets"] = solution_.offsets;
    contents["scales"] = solution_.scales;
    return model_file_text("pde", coding_, std::move(contents));
  }

 private:
  pde::Solution solution_;
  Coding coding_;
};

}  // namespace

std::unique_ptr<Model> pde_model(pde::Solution solution) {
  return std::make_unique<PdeModel>(std::move(solution));
}

std::unique_ptr<Model> load_pde_model(Coding coding, const json& contents) {
  pde::Solution solution;
  pde::Problem& frame = solution.frame;
  for (const json& name : contents.at("unknowns")) frame.unknowns.push_back({name.get<std::string>()});
  for (const json& text : contents.at("conditions")) frame.conditions.push_back({text.get<std::string>()});
  for (const auto& entry : contents.at("constants").items()) {
    frame.constants.push_back({entry.key(), entry.value().get<double>()});
  }
  for (Feature& feature : coding.features) {
    const json& range = contents.at("domain").at(frame.domain.size());
    frame.domain.push_back({std::move(feature.name), range.at("low").get<double>(),
                            range.at("high").get<double>(), range.at("periodic").get<bool>()});
  }
  solution.widths = whole_numbers(contents.at("widths"), "The widths of its layers");
  contents.at("weights").get_to(solution.weights);
  contents.at("offsets").get_to(solution.offsets);
  contents.at("scales").get_to(solution.scales);
  return pde_model(std::move(solution));
}

}  // namespace thalweg
