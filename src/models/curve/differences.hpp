#pragma once
#include <cstddef>
#include <vector>

#include <thalweg/descent/bounds.hpp>
#include <thalweg/models/curve_fit.hpp>

namespace thalweg::curve {

/// Calls a curve's function, and takes its differences about one point. It borrows the function and the
/// bounds.
class Differences {
 public:
  /// What a parameter's last difference was taken over.
  struct Reach {
    double offset = 0;
    bool forward = false;   ///< Only the value at `offset` is known.
    bool straight = false;  ///< One side was enough, as the values are linear in the parameter.
    bool smooth = false;    ///< The values were nearly straight, and changed by far more than their rounding.
  };

  /// It also borrows two spans of a number for each row.
  Differences(const CurveFunction& function, std::size_t size, const Bounds& bounds, Span values,
              Span scratch);

  /// Rows of weight zero come out as zero.
  void evaluate(ConstSpan x, Span values);
  std::size_t calls() const { return calls_; }

  /// Exchanges the point and its values for the given ones.
  void move_to(Vector& point, Span& values);
  ConstSpan point() const { return point_; }
  ConstSpan values() const { return values_; }
  double values_norm() const { return values_norm_; }

  /// Sets the slopes by parameter j, to about five digits, in one call. False if its step will not do.
  bool forward(std::size_t j, Span column);
  /// The same to about ten digits. It builds on what `forward` has left in the column.
  void central(std::size_t j, Span column);
  /// The same in one call, where the values are linear in the parameter. False if they change too little.
  bool straight(std::size_t j, double step, Span column);
  /// The step with which `forward` and `central` begin.
  double first_step(std::size_t j) const;
  const Reach& reach(std::size_t j) const { return reaches_[j]; }
  /// The second derivatives by the parameter last given to `central`, times half its offset.
  ConstSpan half_bends() const { return far_; }
  /// How the values change from the point to x. It lasts until the next call.
  Span change_to(ConstSpan x);

  /// The rounding of the values, as a share of the terms that they are made of.
  double precision = epsilon;

 private:
  void take_first_side(std::size_t j, double step, Span column);
  double take_second_side(std::size_t j, Span column);
  double slopes_to(std::size_t j, double offset, Span slopes);

  const CurveFunction& function_;
  const Bounds& bounds_;
  Vector point_, probe_;
  Span values_, far_;
  double values_norm_ = 0;
  bool in_doubles_ = false;
  Vector steps_;  ///< The step that last suited each parameter.
  std::vector<Reach> reaches_;
  std::size_t calls_ = 0;
};

}  // namespace thalweg::curve
