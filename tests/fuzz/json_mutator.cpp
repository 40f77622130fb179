// Nearly every change to the bytes of JSON only breaks its syntax. So most changes here are to one value.
#include <algorithm>
#include <array>
#include <cstdint>
#include <nlohmann/json.hpp>

#include <thalweg/base/random.hpp>

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most);

namespace thalweg::fuzz {
namespace {

using nlohmann::json;

json& any_part(json& whole, Random& random) {
  if (!whole.is_structured() || whole.empty()) return whole;
  json& part = *std::next(whole.begin(), static_cast<std::ptrdiff_t>(random.below(whole.size())));
  return random.below(5) == 0 ? part : any_part(part, random);
}

json any_number(Random& random) {
  constexpr std::array sizes{0.0, 0.5, 1.0, 5e-324, 1e-300, 1e-17, 1e17, 1e39, 1e155, 1.7e308};
  constexpr std::array<std::uint64_t, 7> counts{0, 1, 2, 3, 300, 1ULL << 31, UINT64_MAX};
  if (random.below(2) == 0) return counts[random.below(counts.size())];
  return sizes[random.below(sizes.size())] * (random.below(2) == 0 ? 1 : -1);
}

void change(json& value, json other, Random& random) {
  if (random.below(10) == 0) {
    value = std::move(other);
  } else if (value.is_string()) {
    std::string& text = value.get_ref<std::string&>();
    const std::size_t size = text.size();
    text.resize(size + 32);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<std::uint8_t*>(text.data()), size, text.size()));
  } else if (value.is_boolean()) {
    value = !value.get<bool>();
  } else if (value.is_array() && (value.empty() || random.below(2) == 0)) {
    value.push_back(value.empty() ? other : value.back());
  } else if (value.is_structured() && !value.empty()) {
    value.erase(std::next(value.begin(), static_cast<std::ptrdiff_t>(random.below(value.size()))));
  } else {
    value = any_number(random);
  }
}

}  // namespace
}  // namespace thalweg::fuzz

// What comes before the first brace is kept.
extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  using namespace thalweg::fuzz;
  thalweg::Random random(seed);
  std::uint8_t* const brace = std::find(data, data + size, '{');
  json whole = json::parse(brace, data + size, nullptr, false);
  if (whole.is_discarded() || random.below(4) == 0) return LLVMFuzzerMutate(data, size, most);
  json other = any_part(whole, random);
  change(any_part(whole, random), std::move(other), random);
  const std::string text = whole.dump(-1, ' ', false, json::error_handler_t::ignore);
  if (brace - data + text.size() > most) return size;
  return std::ranges::copy(text, brace).out - data;
}
