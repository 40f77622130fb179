#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include <thalweg/formula/batch_evaluator.hpp>
#include <thalweg/models/curve_table.hpp>

#include "models/model_file.hpp"

namespace thalweg {
namespace {

class CurveModel final : public Model {
 public:
  CurveModel(Coding coding, Equation equation, std::vector<std::string> names, Vector parameters)
      : coding_(std::move(coding)),
        equation_(std::move(equation)),
        names_{.scalars = std::move(names)},
        parameters_(std::move(parameters)) {
    for (const std::string& name : equation_.right.variables()) {
      if (std::ranges::count(names_.scalars, name) == 0) names_.columns.push_back(name);
    }
    const bool plain = coding_.classes.empty() &&
                       std::ranges::count(coding_.features, ColumnKind::text, &Feature::kind) == 0;
    if (!plain || names_.columns.size() != coding_.features.size() ||
        names_.scalars.size() != parameters_.size()) {
      throw Error("Its formula, columns and parameters do not fit together.");
    }
  }

  const Coding& coding() const override { return coding_; }

  void predict(const DesignRows& inputs, Matrix& out) const override {
    std::vector<Vector> columns(names_.columns.size(), Vector(out.rows()));
    for (std::size_t k = 0; k < columns.size(); ++k) {
      for (std::size_t row = 0; row < out.rows(); ++row) columns[k][row] = inputs.dense(row, k);
    }
    const std::vector<ConstSpan> spans(columns.begin(), columns.end());
    BatchEvaluator(equation_.right, names_).values({parameters_, spans}, out.values());
  }

  std::string saved() const override {
    nlohmann::json contents;
    contents["formula"] = equation_.right.text();
    contents["names"] = names_.scalars;
    contents["parameters"] = parameters_;
    return model_file_text("curve", coding_, std::move(contents));
  }

 private:
  Coding coding_;
  Equation equation_;
  BatchNames names_;
  Vector parameters_;
};

}  // namespace

std::unique_ptr<Model> curve_model(Coding coding, Equation equation, std::vector<std::string> names,
                                   Vector parameters) {
  return std::make_unique<CurveModel>(std::move(coding), std::move(equation), std::move(names),
                                      std::move(parameters));
}

std::unique_ptr<Model> load_curve_model(Coding coding, const nlohmann::json& contents) {
  return curve_model(std::move(coding), parse_equation(contents.at("formula").get<std::string>()),
                     contents.at("names").get<std::vector<std::string>>(),
                     contents.at("parameters").get<Vector>());
}

}  // namespace thalweg
