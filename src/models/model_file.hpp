#pragma once
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>

#include <thalweg/models/saved_model.hpp>

// A kind of model keeps its `Model` class and its loader in a file of its own, declares the loader here,
// and adds it to `kinds` in model_file.cpp. A loader may let the exceptions of nlohmann::json pass.
namespace thalweg {

/// The text of a model file: the format, its version, the kind and the coding, and `contents` as `model`.
std::string model_file_text(std::string_view kind, const Coding& coding, nlohmann::json contents);

std::unique_ptr<Model> load_linear_model(Coding coding, const nlohmann::json& contents);
std::unique_ptr<Model> load_curve_model(Coding coding, const nlohmann::json& contents);
std::unique_ptr<Model> load_network_model(Coding coding, const nlohmann::json& contents);
std::unique_ptr<Model> load_pde_model(Coding coding, const nlohmann::json& contents);

/// The JSON library alone would turn any number into a whole one. `what` begins the message of the Error.
std::vector<std::size_t> whole_numbers(const nlohmann::json& list, std::string_view what);

}  // namespace thalweg
