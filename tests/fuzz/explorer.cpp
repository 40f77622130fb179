// The input is a topic and, after `@@`, a request.
#include "explorer.hpp"

#include <nlohmann/json.hpp>

#include "fuzz.hpp"

namespace thalweg::fuzz {

void try_input(std::string_view input) {
  static web::Explorer explorer({});
  const auto [topic, request] = split(input);
  const auto answer = unless_refused([&] { return explorer.answer(topic, request); });
  require(answer.has_value(), "every request gets an answer");
  require(nlohmann::json::accept(answer->json), "the answer is JSON");
  require(answer->refused == answer->json.starts_with("{\"error\":"), "only a refusal has an error");
}

}  // namespace thalweg::fuzz
