#pragma once
#include <cstddef>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/vector.hpp>

namespace thalweg::cli {

/// A value of a JSON report, with keys in the order that they were set. It only builds, and keeps the JSON
/// library, which takes seconds to compile, in one file. A number that is not finite is written as null.
class Json {
 public:
  Json();  ///< null
  Json(bool value);
  Json(double value);
  Json(std::size_t value);
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  template <class T>
  Json(const std::optional<T>& value) : Json(value ? Json(*value) : Json()) {}
  template <class T>
  Json(const std::vector<T>& items) : Json(array()) {
    for (const T& item : items) append(item);
  }
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(Json other) noexcept;
  ~Json();

  static Json array();
  /// {name: value, ...}
  static Json named(std::span<const std::string> names, ConstSpan values);

  /// Turns null into an object. Replaces the value of a key that is there.
  Json& set(std::string_view key, Json value);
  Json& append(Json value);

  std::string text() const;

 private:
  std::unique_ptr<nlohmann::ordered_json> value_;
};

}  // namespace thalweg::cli
