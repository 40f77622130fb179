#pragma once
#include <Eigen/Core>
#include <algorithm>
#include <concepts>
#include <functional>
#include <initializer_list>
#include <type_traits>

#include <thalweg/base/error.hpp>
#include <thalweg/minimize/analyze.hpp>
#include <thalweg/minimize/minimize.hpp>

// Any callable as an objective. All of this is compiled with the caller's flags, and hands the library
// nothing but spans, so no memory of Eigen's crosses over.
namespace thalweg {
namespace detail {

using EigenPoint = Eigen::Ref<const Eigen::VectorXd>;
using EigenGradient = Eigen::Ref<Eigen::VectorXd>;

inline EigenPoint as_eigen(ConstSpan x) { return Eigen::Map<const Eigen::VectorXd>(x.data(), std::ssize(x)); }

template <class Callable>
constexpr bool takes_gradient = std::invocable<Callable&, const EigenPoint&, EigenGradient&> ||
                                std::invocable<Callable&, ConstSpan, Span> ||
                                std::invocable<Callable&, const Eigen::VectorXd&, Eigen::VectorXd&>;

// A (span, span) function from a callable of a point and a gradient, in any of the three forms above.
template <class Callable>
auto on_spans(Callable callable) {
  if constexpr (std::invocable<Callable&, const EigenPoint&, EigenGradient&>) {
    return [callable](ConstSpan x, Span gradient) mutable {
      Eigen::Map<Eigen::VectorXd> mapped(gradient.data(), std::ssize(gradient));
      EigenGradient view(mapped);
      return callable(as_eigen(x), view);
    };
  } else if constexpr (std::invocable<Callable&, ConstSpan, Span>) {
    return callable;
  } else {
    return [callable, point = Eigen::VectorXd(), slopes = Eigen::VectorXd()](ConstSpan x,
                                                                             Span gradient) mutable {
      point = as_eigen(x);
      slopes.setZero(point.size());
      const auto hand_over = [&] {
        if (slopes.size() != point.size())
          throw Error("The gradient must have one entry for each parameter.");
        std::copy_n(slopes.data(), slopes.size(), gradient.begin());
      };
      if constexpr (std::is_void_v<decltype(callable(point, slopes))>) {
        callable(point, slopes);
        hand_over();
      } else {
        const double loss = callable(point, slopes);
        hand_over();
        return loss;
      }
    };
  }
}

template <class Callable>
concept NotAnObjective = !std::convertible_to<Callable, Objective>;

template <class Start>
Vector values_of(const Start& start) {
  Vector values(static_cast<std::size_t>(start.size()));
  if constexpr (requires { start.eval(); }) {
    Eigen::Map<Eigen::VectorXd>(values.data(), start.size()) = start.reshaped().template cast<double>();
  } else {
    std::copy(start.begin(), start.end(), values.begin());
  }
  return values;
}

}  // namespace detail

/// An objective that holds a copy of a callable, which is one of
///   (x, gradient) -> loss,   (x) -> loss,   (x, gradient) -> void.
/// It must write every entry of the gradient. x and the gradient may be `auto&`, `Eigen::Ref`s,
/// `Eigen::VectorXd&`s (which costs a copy) or spans.
template <class Callable>
Objective make_objective(Callable callable) {
  if constexpr (detail::takes_gradient<Callable>) {
    auto function = detail::on_spans(std::move(callable));
    if constexpr (std::is_void_v<decltype(function(ConstSpan(), Span()))>) {
      return {.gradient = std::move(function)};
    } else {
      return {.loss_and_gradient = std::move(function)};
    }
  } else if constexpr (std::is_invocable_r_v<double, Callable&, const detail::EigenPoint&>) {
    return {.loss = [callable](ConstSpan x) mutable -> double { return callable(detail::as_eigen(x)); }};
  } else {
    static_assert(std::is_invocable_r_v<double, Callable&, ConstSpan>,
                  "An objective is (x, gradient) -> loss, (x) -> loss, or (x, gradient) -> void.");
    return {.loss = std::move(callable)};
  }
}

/// `minimize` for a callable that `make_objective` takes. The start is any Eigen vector or range of numbers.
template <detail::NotAnObjective Callable, class Start = std::initializer_list<double>>
Result minimize(Callable&& callable, const Start& start, const Options& options = {}) {
  return minimize(make_objective(std::ref(callable)), ConstSpan(detail::values_of(start)), options);
}

template <detail::NotAnObjective Callable, class Point = std::initializer_list<double>>
Analysis analyze(Callable&& callable, const Point& point, const AnalyzeOptions& options = {}) {
  return analyze(make_objective(std::ref(callable)), ConstSpan(detail::values_of(point)), options);
}

}  // namespace thalweg
