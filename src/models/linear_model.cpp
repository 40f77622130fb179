#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include <thalweg/kernels/vector_ops.hpp>
#include <thalweg/models/table_fit.hpp>

#include "models/model_file.hpp"

namespace thalweg {
namespace {

class LinearModel final : public Model {
 public:
  LinearModel(Coding coding, GlmForm form, Vector coefficients)
      : coding_(std::move(coding)), form_(form), coefficients_(std::move(coefficients)) {}

  const Coding& coding() const override { return coding_; }
  bool takes_sparse() const override { return true; }

  void predict(const DesignRows& inputs, Matrix& out) const override {
    if (coding_.classes.size() != 2) return predict_glm(form_, coefficients_, view_of(inputs), out.values());
    Vector positive(inputs.size());
    predict_glm(form_, coefficients_, view_of(inputs), positive);
    for (std::size_t row = 0; row < positive.size(); ++row) {
      // A linear model of two classes can stray outside the range of a probability.
      out(row, 1) = std::clamp(positive[row], 0.0, 1.0);
      out(row, 0) = 1 - out(row, 1);
    }
  }

  std::string saved() const override {
    nlohmann::json contents;
    contents["family"] = name_of(form_.family);
    contents["intercept"] = form_.intercept;
    contents["coefficients"] = coefficients_;
    return model_file_text("glm", coding_, std::move(contents));
  }

 private:
  Coding coding_;
  GlmForm form_;
  Vector coefficients_;
};

}  // namespace

std::unique_ptr<Model> linear_model(Coding coding, GlmForm form, Vector coefficients) {
  const std::size_t classes = coding.classes.size();
  if (form.family == Family::logistic ? classes != form.classes : classes > 2) {
    throw Error(fmt::format("A {} model cannot have {} classes.", name_of(form.family), classes));
  }
  const std::size_t needed = form.coefficient_count(coding.width());
  if (coefficients.size() != needed || !all_finite(coefficients)) {
    throw Error(fmt::format("Its columns need {} finite coefficients.", needed));
  }
  return std::make_unique<LinearModel>(std::move(coding), form, std::move(coefficients));
}

std::unique_ptr<Model> load_linear_model(Coding coding, const nlohmann::json& contents) {
  const GlmForm form{.family = family_named(contents.at("family").get<std::string>()),
                     .classes = std::max<std::size_t>(coding.classes.size(), 2),
                     .intercept = contents.at("intercept").get<bool>()};
  return linear_model(std::move(coding), form, contents.at("coefficients").get<Vector>());
}

}  // namespace thalweg
