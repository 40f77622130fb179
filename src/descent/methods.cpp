#include <thalweg/descent/methods.hpp>

#include <fmt/core.h>

#include <array>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>

#include "descent/rules/adaptive.hpp"
#include "descent/rules/bfgs.hpp"
#include "descent/rules/conjugate_gradients.hpp"
#include "descent/rules/lbfgs.hpp"
#include "descent/rules/newton.hpp"

namespace thalweg {
namespace {

using Made = std::unique_ptr<SampleStepper>;

template <class Rule>
Made make(Sampler& sampler, const Sample& from, const Options& /*options*/) {
  return std::make_unique<Rule>(sampler, from);
}

Made with_rate(Sampler& sampler, const Sample& from, const Options& options) {
  if (!options.rate)
    throw Error(fmt::format("To be stepped by hand, {} needs a rate.", chosen_method(options)));
  return std::make_unique<RateStepper>(sampler, from, options, *options.rate);
}

Made adaptive(Sampler& sampler, const Sample& from, const Options& options) {
  return std::make_unique<Adaptive>(sampler, from, options);
}

Made bfgs(Sampler& sampler, const Sample& from, const Options& options) {
  if (from.size() <= Bfgs::most_parameters) return make<Bfgs>(sampler, from, options);
  throw Error(fmt::format("bfgs keeps a square matrix, and takes at most {}. Use lbfgs.",
                          counted(Bfgs::most_parameters, "parameter")));
}

Made lbfgs(Sampler& sampler, const Sample& from, const Options& /*options*/) {
  return make_lbfgs(sampler, from);
}

struct Entry {
  Method method;
  Made (*make)(Sampler&, const Sample&, const Options&);
};

// Name, summary, takes a rate, takes momentum, needs the loss.
constexpr std::array table{
    Entry{{"auto", "Picks by size and by the derivatives at hand", false, false, false}, lbfgs},
    Entry{{"gd", "Gradient descent at a fixed rate", true, false, false}, with_rate},
    Entry{{"adaptive", "Gradient descent that finds its own rate", false, false, false}, adaptive},
    Entry{{"momentum", "The heavy ball", true, true, false}, with_rate},
    Entry{{"nesterov", "Momentum that looks ahead, with restart", true, true, false}, with_rate},
    Entry{{"adam", "A rate of its own for each parameter", true, true, false}, with_rate},
    Entry{{"cg", "Conjugate gradients", false, false, true}, make<ConjugateGradients>},
    Entry{{"lbfgs", "Curvature learnt from the last ten steps", false, false, true}, lbfgs},
    Entry{{"bfgs", "Curvature learnt from every step", false, false, true}, bfgs},
    Entry{{"newton", "Measured curvature, in a trust region", false, false, true}, make<Newton>},
};

const Entry& entry_of(const Options& options) {
  const std::string name = chosen_method(options);
  for (const Entry& entry : table) {
    if (entry.method.name == name) return entry;
  }
  throw Error(fmt::format("There is no method '{}'.{} The methods are {}.", name,
                          suggestion(name, method_names()), listed(method_names(), table.size())));
}

// A stepper together with all that it borrows.
class StandaloneStepper final : public Stepper {
 public:
  StandaloneStepper(const Objective& objective, ConstSpan start, const Options& options)
      : objective_(objective),
        options_(options),
        sampler_(objective_, options_.bounds, start, options.seed),
        inner_(make_stepper(sampler_, sampler_.start(), options_)) {}

  Move step() override { return inner_->step(); }
  ConstSpan point() const override { return inner_->point(); }
  double loss() const override { return inner_->loss(); }
  ConstSpan gradient() const override { return inner_->gradient(); }
  double gradient_norm() const override { return inner_->gradient_norm(); }
  std::size_t evaluations() const override { return inner_->evaluations(); }
  bool finite() const override { return inner_->finite(); }

 private:
  Objective objective_;
  Options options_;
  Sampler sampler_;
  Made inner_;
};

}  // namespace

std::span<const Method> methods() {
  static constexpr auto all = [] {
    std::array<Method, table.size()> list;
    for (std::size_t i = 0; i < table.size(); ++i) list[i] = table[i].method;
    return list;
  }();
  return all;
}

std::vector<std::string> method_names() {
  std::vector<std::string> names;
  for (const Method& method : methods()) names.emplace_back(method.name);
  return names;
}

const Method& method_of(const Options& options) {
  validate(options);
  const Method& method = entry_of(options).method;
  const auto refuse = [&](bool given, const char* setting, const char* takers) {
    if (given)
      throw Error(fmt::format("The method {} takes no {}. Leave it out, or choose {}.", method.name, setting,
                              takers));
  };
  if (!method.takes_rate) {
    refuse(options.rate.has_value(), "rate", "gd, momentum, nesterov or adam");
    refuse(options.schedule != Schedule::constant, "schedule", "gd, momentum, nesterov or adam");
    refuse(options.weight_decay > 0, "weight decay", "gd, momentum, nesterov or adam");
  }
  refuse(!method.takes_momentum && options.momentum > 0, "momentum", "momentum, nesterov or adam");
  return method;
}

std::unique_ptr<SampleStepper> make_stepper(Sampler& sampler, const Sample& from, const Options& options) {
  const Method& method = method_of(options);
  if (!sampler.has_loss() && (method.needs_loss || method.name == "auto")) {
    throw Error(fmt::format("The method {} needs the loss. With a gradient alone, choose adaptive or a rate.",
                            method.name));
  }
  if (!sampler.has_loss() && options.stop.loss_tolerance)
    throw Error("A loss tolerance needs the loss, but the objective gives a gradient alone.");
  return entry_of(options).make(sampler, from, options);
}

std::unique_ptr<Stepper> make_stepper(const Objective& objective, ConstSpan start, const Options& options) {
  options.bounds.validate(start.size(), options.names);
  return std::make_unique<StandaloneStepper>(objective, start, options);
}

}  // namespace thalweg
