#pragma once
#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>

#include <thalweg/minimize/minimize.hpp>
#include <thalweg/models/wald.hpp>

#include "bindings.hpp"

// The library's results as dictionaries, whose keys are the fields of the package's classes.
namespace thalweg::python {

inline nb::str to_str(std::string_view text) { return nb::str(text.data(), text.size()); }

template <std::size_t Size>
struct KeyText {
  constexpr KeyText(const char (&literal)[Size]) { std::ranges::copy(literal, text); }
  char text[Size]{};
};

/// A key that is made once and never released, for results so small that new strings would slow them.
template <KeyText Name>
nb::handle key() {
  static const nb::handle made = PyUnicode_InternFromString(Name.text);
  return made;
}

template <class T>
nb::object or_none(const std::optional<T>& value) {
  return value ? nb::cast(*value) : nb::none();
}

nb::dict to_dict(const Run& run);            ///< For `Result.of`.
nb::dict to_dict(const Result& result);      ///< The same, with the diagnosis.
nb::dict to_dict(const Analysis& analysis);  ///< For `Analysis.of`.
nb::dict to_dict(const Inference& inference);

}  // namespace thalweg::python
