#pragma once
#include <optional>

#include <thalweg/base/matrix.hpp>

#include "diagnosis/rounding.hpp"

namespace thalweg {

/// Directions v with vᵀHv = 1 that are conjugate to each other: the walls of a valley.
using Walls = std::vector<Vector>;

/// Walks out from a point in growing strides, to see what the loss itself does where its derivatives are
/// too small to trust. It keeps the lowest point that it meets.
class Walker {
 public:
  enum class End {
    wall,  ///< The loss rose by more than its rounding.
    edge,  ///< The loss stopped being finite.
    bound,
    horizon,  ///< None of these, as far as it is worth looking.
  };

  /// Lengths are in multiples of the direction.
  struct Walk {
    End end = End::horizon;
    double length = 0;  ///< Where it ended.
    double level = 0;   ///< How far the loss was level.
    bool fell = false;

    Walk ended_at(End how) const { return {how, length, level, fell}; }
  };

  /// Measures the rounding of the loss at the point.
  Walker(Sampler& sampler, const Sample& point, ConstSpan sizes, Vector curvatures);

  const Sample& best() const { return best_; }
  const Rounding& rounding() const { return rounding_; }

  /// From the best point. The direction changes no parameter by more than its size, and the loss has about
  /// this curvature along it. With walls, each point is let down to the floor between them.
  Walk walk(ConstSpan direction, double curvature, const Walls& walls);

  /// Looks both ways, past the gentle rise of a line that is not quite on the floor. Says how the fall ended,
  /// if there was one.
  std::optional<End> scan(ConstSpan direction);

  /// How much higher the loss is that far from the best point.
  double rise_at(ConstSpan direction, double length);

  /// Whether the wall that a walk met begins with a jump.
  bool rises_by_a_jump(ConstSpan direction, const Walk& walk);

  /// Whether the wall at this length rises from its level as exp does, or faster, and not as a power does.
  /// Then the level is only a tail that has sunk into rounding, or into a `blur` that is larger.
  bool rises_like_a_tail(ConstSpan direction, double wall, const Walls& walls, double blur = 0);

 private:
  double noise_at(const Sample& sample) const { return rounding_.noise_at(sample.x, best_.loss); }
  bool is_lower(const Sample& sample) const;
  bool keep_if_lower();
  void visit(ConstSpan direction, double length, const Walls& walls);
  bool sink(const Walls& walls);
  double first_length(ConstSpan direction, double curvature, const Walls& walls);
  bool finds_dip(ConstSpan direction, double near, double far, const Walls& walls);
  bool ends_in_a_fall(ConstSpan direction, const Walk& walk, const Walls& walls);
  bool finds_way_round(ConstSpan direction, const Walk& walk, Vector floor, const Walls& walls);
  double length_back_to_start(ConstSpan direction) const;

  Sampler& sampler_;
  ConstSpan sizes_;
  Rounding rounding_;
  Sample best_;
  Sample trial_;
  Sample sunk_;
  Vector origin_;
  Vector bend_;  ///< How far the floor has curved away from the line, over the length squared.
  Vector across_;
  double slackening_ = 1;        ///< The curvature of the walls at the point, over what it is here.
  bool lost_the_floor_ = false;  ///< The walls failed to let the last point down to it.
  int creeps_left_ = 2;
  int ends_left_ = 4;
  int endless_levels_ = 0;
  int dips_left_ = 3;  ///< On a floor the slopes are noise, and would suggest a dip at every stride.
};

}  // namespace thalweg
