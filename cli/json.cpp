#include "json.hpp"

#include <nlohmann/json.hpp>

namespace thalweg::cli {

using Value = nlohmann::ordered_json;

Json::Json() : value_(std::make_unique<Value>()) {}
Json::Json(bool value) : value_(std::make_unique<Value>(value)) {}
Json::Json(double value) : value_(std::make_unique<Value>(value)) {}
Json::Json(std::size_t value) : value_(std::make_unique<Value>(value)) {}
Json::Json(std::string_view text) : value_(std::make_unique<Value>(text)) {}
Json::Json(const Json& other) : value_(std::make_unique<Value>(*other.value_)) {}
Json::Json(Json&& other) noexcept = default;
Json::~Json() = default;

Json& Json::operator=(Json other) noexcept {
  value_ = std::move(other.value_);
  return *this;
}

Json Json::array() {
  Json list;
  *list.value_ = Value::array();
  return list;
}

Json Json::named(std::span<const std::string> names, ConstSpan values) {
  Json object;
  *object.value_ = Value::object();
  // Straight into the list of members: a look-up for each name would take quadratic time.
  auto& members = object.value_->get_ref<Value::object_t&>();
  members.reserve(names.size());
  for (std::size_t i = 0; i < std::min(names.size(), values.size()); ++i)
    members.emplace_back(names[i], values[i]);
  return object;
}

Json& Json::set(std::string_view key, Json value) {
  // A list of members that grows by itself copies each whole, as its key is const.
  if (auto* members = value_->get_ptr<Value::object_t*>();
      members && members->size() == members->capacity()) {
    Value::object_t grown;
    grown.reserve(2 * members->size() + 1);
    for (auto& [name, member] : *members) grown.emplace_back(name, std::move(member));
    members->swap(grown);
  }
  (*value_)[std::string(key)] = std::move(*value.value_);
  return *this;
}

Json& Json::append(Json value) {
  value_->push_back(std::move(*value.value_));
  return *this;
}

std::string Json::text() const { return value_->dump(-1, ' ', false, Value::error_handler_t::replace); }

}  // namespace thalweg::cli
