#include <thalweg/base/error.hpp>

#include <utility>

namespace thalweg {
namespace {

std::string with_place(const std::string& cause, const Place& place) {
  std::string where = place.file;
  const auto add = [&](const char* unit, std::size_t count) {
    if (count > 0) where += (where.empty() ? "" : ", ") + std::string(unit) + " " + std::to_string(count);
  };
  add("line", place.line);
  add("column", place.column);
  add("formula position", place.position);
  return where.empty() ? cause : where + ": " + cause;
}

}  // namespace

Error::Error(std::string cause, Place place)
    : std::runtime_error(with_place(cause, place)), cause_(std::move(cause)), place_(std::move(place)) {}

}  // namespace thalweg
