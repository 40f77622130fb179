#include <thalweg/descent/rate_rule.hpp>

#include <fmt/core.h>

#include <thalweg/base/error.hpp>

#include "descent/rules/adam.hpp"
#include "descent/rules/gradient_descent.hpp"
#include "descent/rules/heavy_ball.hpp"
#include "descent/rules/nesterov.hpp"

namespace thalweg {

template <class T>
std::unique_ptr<RateRule<T>> make_rate_rule(std::string_view method, std::size_t size,
                                            const Options& options) {
  validate(options);
  if (method == "gd") return std::make_unique<GradientDescent<T>>(size, options);
  if (method == "momentum") return std::make_unique<HeavyBall<T>>(size, options);
  if (method == "nesterov") return std::make_unique<Nesterov<T>>(size, options);
  if (method == "adam") return std::make_unique<Adam<T>>(size, options);
  throw Error(fmt::format("The method '{}' cannot run on minibatches. Choose gd, momentum, nesterov or adam.",
                          method));
}

template std::unique_ptr<RateRule<float>> make_rate_rule(std::string_view, std::size_t, const Options&);
template std::unique_ptr<RateRule<double>> make_rate_rule(std::string_view, std::size_t, const Options&);

}  // namespace thalweg
