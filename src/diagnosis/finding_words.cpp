#include "diagnosis/finding_words.hpp"

#include <fmt/core.h>

#include <thalweg/base/wording.hpp>
#include <thalweg/descent/options.hpp>

namespace thalweg {
namespace {

std::string names_of(const std::vector<std::size_t>& indices, const std::vector<std::string>& names) {
  constexpr std::size_t most = 12;
  std::vector<std::string> chosen(indices.size());
  for (std::size_t k = 0; k < std::min(most, indices.size()); ++k)
    chosen[k] = parameter_name(names, indices[k]);
  return indices.empty() ? "the way down" : listed(chosen, most);
}

template <class Test>
std::vector<std::size_t> those_that(std::size_t size, const Test& test) {
  std::vector<std::size_t> indices;
  for (std::size_t i = 0; i < size; ++i) {
    if (test(i)) indices.push_back(i);
  }
  return indices;
}

}  // namespace

std::string converged_words(const Sampler& sampler, const Sample& point, const Finding& finding,
                            const std::vector<std::string>& names) {
  double error = std::max(finding.error,
                          sampler.has_gradient() ? sampler.precision() : 100 * sampler.gradient_precision());
  for (std::size_t i = 0; i < point.size(); ++i) {
    error = std::max(error, std::abs(point.x[i] - finding.best.x[i]) / sampler.span(i, point.x[i]));
  }
  const bool on_floor = !finding.parameters.empty();
  std::string text = "Converged: checked to be a local minimum";
  if (on_floor) {
    text +=
        fmt::format(". It lies on a flat floor, which leaves {} open.", names_of(finding.parameters, names));
  } else if (error > 5e-3) {
    text += ", as nearly as the rounding of the loss can tell.";
  } else if (finding.products == 0) {
    text += ", with a relative error under 1e" +
            std::to_string(static_cast<int>(std::ceil(std::log10(2 * error)))) + ".";
  } else {
    text += '.';
  }
  if (const auto held = those_that(point.held.size(), [&](std::size_t i) { return point.is_held(i); });
      !held.empty()) {
    text += fmt::format(" Held by {}: {}.", held.size() == 1 ? "a bound" : "bounds", names_of(held, names));
  }
  if (finding.products > 0) {
    text +=
        fmt::format(" With {} the check has a budget: {} found no lower point and no negative curvature{}.",
                    counted(point.size(), "parameter"), counted(finding.products, "evaluation"),
                    finding.solved ? ", and estimate the relative error at " + rounded(error, 1)
                                   : ", but were too few to estimate the error");
  }
  if (finding.gentlest == Finding::Gentlest::unknown) text += " They did not reach the gentlest directions.";
  if (finding.gentlest == Finding::Gentlest::flat && !on_floor)
    text += " In some direction the loss is almost flat, which may leave parameters open.";
  if (sampler.precision() > epsilon) text += " The loss is in single precision, which limits the accuracy.";
  return text;
}

std::string obstacle_words(const Finding& finding, const std::vector<std::string>& names) {
  const std::string along = names_of(finding.parameters, names), loss = rounded(finding.best.loss, 6);
  switch (finding.kind == Finding::Kind::lower && finding.to_edge ? Finding::Kind::edge : finding.kind) {
    case Finding::Kind::endless:
      return fmt::format(
          "The loss falls without end along {}, to {} so far. Check its signs, or add a bound or a penalty. ",
          along, loss);
    case Finding::Kind::tail:
      return fmt::format(
          "The loss levels off toward {} along {} but never turns up, so this is a flat tail and no minimum. "
          "Add a bound or a penalty, or start elsewhere. ",
          loss, along);
    case Finding::Kind::plateau:
      return fmt::format(
          "The loss is {} in every direction that was tried, so nothing points to a minimum. "
          "Start nearer to where it changes. ",
          loss);
    case Finding::Kind::edge:
      return fmt::format(
          "The loss falls along {} up to where it or its gradient is not finite. If that edge is meant, "
          "give it as a bound. ",
          along);
    case Finding::Kind::kink:
      return fmt::format(
          "The point is on a kink in {}, where the gradient jumps. Nothing lower was found nearby, but a "
          "minimum cannot be checked there. Smooth the kink, as sqrt(x^2 + 1e-12) does abs(x). ",
          along);
    case Finding::Kind::rough:
      return fmt::format(
          "The loss moves in jumps along {}, as it does when it is rounded, so no minimum can be checked. "
          "Give it with all its digits. ",
          along);
    case Finding::Kind::lower:
      if (!finding.saddle) break;
      return fmt::format(
          "The point is a saddle: the loss curves down along {}, to {}. Start a little to one side. ", along,
          loss);
    case Finding::Kind::minimum:
    case Finding::Kind::unclear:
      break;
  }
  return "";
}

std::string invalid_start_words(const Sample& start, const std::vector<std::string>& names) {
  const auto bad_in = [&](const Vector& values) {
    return names_of(those_that(values.size(), [&](std::size_t i) { return !std::isfinite(values[i]); }),
                    names);
  };
  if (!all_finite(start.x))
    return fmt::format("Invalid start: the value of {} is not finite.", bad_in(start.x));
  if (!std::isfinite(start.loss)) {
    return fmt::format(
        "Invalid start: the loss is {} there. Look for a log or a root of a negative number, a division by "
        "zero or an overflow, and start where the loss is finite.",
        rounded(start.loss));
  }
  return fmt::format(
      "Invalid start: the loss is finite, but its slope in {} is not. Start a little way from here.",
      bad_in(start.gradient));
}

}  // namespace thalweg
