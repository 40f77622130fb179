#pragma once
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/descent/stepper.hpp>

namespace thalweg {

/// A method for a loss and its gradient, and the options that it takes. All take bounds.
struct Method {
  std::string_view name;
  std::string_view summary;
  bool takes_rate = false;  ///< And a schedule and weight decay. Without a rate, `minimize` measures one.
  bool takes_momentum = false;
  bool needs_loss = false;  ///< A gradient alone will not do.
};

/// `auto` first.
std::span<const Method> methods();
std::vector<std::string> method_names();

/// The method that the options ask for. Throws an Error if there is none of that name, or if the options
/// hold a setting that it would ignore.
const Method& method_of(const Options& options);

/// The options' method at `start`, for a caller who steps a `Descent` by hand. It keeps copies of its
/// arguments. A method that takes a rate must be given one.
std::unique_ptr<Stepper> make_stepper(const Objective& objective, ConstSpan start, const Options& options);

}  // namespace thalweg
