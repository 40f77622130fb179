#include "diagnosis/survey.hpp"

#include <array>
#include <set>

#include "diagnosis/check.hpp"
#include "diagnosis/kinks.hpp"
#include "diagnosis/newton_check.hpp"

namespace thalweg {
namespace {

using Kind = Finding::Kind;
using End = Walker::End;

// A line on which the loss stays level for this share of a parameter's size leaves the parameter open.
constexpr double open_share = 4e-3;

class Survey {
 public:
  Survey(Sampler& sampler, Directions directions, ConstSpan tight_sizes, Finding& finding)
      : sampler_(sampler),
        directions_(std::move(directions)),
        tight_sizes_(tight_sizes),
        finding_(finding),
        sizes_(sizes_at(sampler, finding.best.x)),
        spans_(spans_at(sampler, finding.best.x)),
        walker_(sampler, finding.best, sizes_, directions_.curvatures) {}

  Kind run() {
    const auto kinked = kinked_parameters(sampler_, finding_.best, sizes_, walker_.rounding().noise());
    if (finding_.products == 0 && (!kinked.empty() || !sampler_.has_gradient())) add_axes();
    if (const auto kind = examine_lines()) return *kind;
    if (const auto kind = examine_the_way_here()) return *kind;
    for (Directions::Line& back : directions_.ways_back) {
      if (const auto kind = examine_the_way_back(back)) return *kind;
    }
    const std::size_t n = sizes_.size();
    // On a line, a rise on both sides is proof enough.
    if (!kinked.empty() && n - static_cast<std::size_t>(std::ranges::count(finding_.best.held, 1)) > 1) {
      finding_.parameters = kinked;
      return Kind::kink;
    }
    if (!rough_.empty()) return blame(Kind::rough, rough_);
    // The loss did not bear the products out, so they prove nothing else either.
    if (finding_.gentlest == Finding::Gentlest::negative) return Kind::unclear;
    finding_.parameters.assign(open_.begin(), open_.end());
    if (!met_a_wall_ && open_.size() == n) return Kind::plateau;
    // From so far out, the place where a tail sinks into rounding looks like the sharp end of a floor.
    const double far = ends_on_one_side_ ? 1e6 : 1e12;
    const auto far_out = [&](std::size_t i) { return std::abs(best().x[i]) > far * sampler_.unit(i); };
    if (std::ranges::any_of(open_, far_out)) return Kind::tail;
    // Nor is any line that comes from products straight enough to lead back from there.
    const Vector& back = directions_.level_way_back;
    for (std::size_t i = 0; i < back.size(); ++i) {
      if (std::abs(back[i]) > 1e6 * sampler_.unit(i)) return blame(Kind::tail, back);
    }
    if (finding_.products == 0 || !finding_.solved || !open_.empty()) finding_.error = error_;
    return Kind::minimum;
  }

  const Sample& best() const { return walker_.best(); }

 private:
  // Kinks often run along the axes, and differences of a rough loss may give no better directions.
  void add_axes() {
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      directions_.lines.push_back({Vector(sizes_.size()), directions_.curvatures[i]});
      directions_.lines.back().direction[i] = 1;
    }
  }

  // If random mixtures of the valley's lines are level for ever, so is each of them. That is worth trying
  // as soon as one line is.
  std::optional<Kind> examine_lines() {
    auto& lines = directions_.lines;
    int level_mixtures = 0;
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      if (line->in_valley && level_mixtures >= 2) {
        leave_open(line->direction);
        continue;
      }
      level_for_ever_ = false;
      if (const auto kind = examine(*line)) return kind;
      if (line->mixed) level_mixtures = level_for_ever_ ? level_mixtures + 1 : 0;
      if (level_for_ever_) std::ranges::stable_partition(line + 1, lines.end(), &Directions::Line::mixed);
    }
    return {};
  }

  // A tail may run off inside a narrow cone, as that of separable classes does, and so miss every line.
  std::optional<Kind> examine_the_way_here() {
    if (open_.size() < 2) return {};
    Directions::Line way{Vector(sizes_.size()), 0, true};
    for (const std::size_t i : open_) way.direction[i] = best().x[i] - sampler_.start().x[i];
    return examine(way);
  }

  // At the end of a tail the Hessian shows walls that are themselves all but level, and lead the other walks
  // astray.
  std::optional<Kind> examine_the_way_back(Directions::Line& back) {
    Vector& direction = back.direction;
    const double reach = relative_length(direction, sizes_);
    if (!std::isnormal(reach) || relative_length(direction, spans_) < open_share) return {};
    scale(direction, 1 / reach);
    if (back.inexact) return look_back_from_afar(back, reach);
    const Walls& walls = directions_.stiff_walls;
    const Walker::Walk walk = walker_.walk(direction, 0, walls);
    if (walk.fell && has_moved()) return blame(Kind::lower, direction);
    const bool starts_level = walk.end == End::wall && walk.level * relative_length(direction, spans_) > 1e-5;
    if (!starts_level || !walker_.rises_like_a_tail(direction, walk.length, walls)) return {};
    // A gentle minimum may have such a wall too, but it has another as near.
    scale(direction, -1);
    const Walker::Walk onward = walker_.walk(direction, 0, walls);
    if (!onward.fell && onward.end == End::wall && onward.level < walk.length) return {};
    return blame(Kind::tail, direction);
  }

  // What the line rises onward, it rises by running up the walls. That blurs all that lies near the point.
  std::optional<Kind> look_back_from_afar(const Directions::Line& back, double reach) {
    const Vector& direction = back.direction;
    if (const auto kind = scan(direction)) return kind;
    const double blur = std::abs(walker_.rise_at(direction, -reach));
    const double clear = 1e4 * walker_.rounding().noise();
    // A line with curvature of its own really does rise both ways, however much steeper one side is.
    if (!back.in_valley && blur > 1e4 * clear) return {};
    // A gentle minimum rises onward too, but then a Newton step could vouch for it.
    const double enough = (finding_.solved ? 1e7 : 1e4) * blur + clear;
    const bool rises = walker_.rise_at(direction, reach) > enough;
    if (rises && walker_.rises_like_a_tail(direction, reach, {}, blur)) return blame(Kind::tail, direction);
    return {};
  }

  std::optional<Kind> scan(ConstSpan direction) {
    const std::optional<End> end = walker_.scan(direction);
    if (!end || !has_moved()) return {};
    return blame(end == End::horizon && has_run_away(sampler_, best()) ? Kind::endless : Kind::lower,
                 direction);
  }

  void leave_open(ConstSpan direction) {
    for (const std::size_t i : parameters_along(sampler_, best().x, direction, 1e-3)) open_.insert(i);
  }

  bool has_moved() const {
    Vector move = best().x;
    add_scaled(move, -1, finding_.best.x);
    const double length =
        std::max(relative_length(move, tight_sizes_), relative_length(move, walker_.rounding().fine_sizes()));
    return !finding_.solved || length > 1e-2 * tolerance_of(sampler_);
  }

  Kind blame(Kind kind, ConstSpan direction) {
    finding_.parameters = parameters_along(sampler_, best().x, direction, 0.2);
    return kind;
  }

  void note_a_saddle(ConstSpan way_down, double slope, double curvature) {
    finding_.saddle = curvature < 0 && std::abs(slope) <= -1e-3 * curvature;
    finding_.curvature = curvature / dot(way_down, way_down);
  }

  std::optional<Kind> examine(Directions::Line& line) {
    Vector& direction = line.direction;
    const double reach = relative_length(direction, sizes_);
    if (!std::isnormal(reach)) return {};
    const double slope = dot(direction, best().gradient), curvature = line.curvature / reach / reach;
    for (double& part : direction) part /= slope > 0 ? -reach : reach;
    const Walls none;
    const Walls& walls = line.in_valley ? directions_.walls : none;

    std::array<Walker::Walk, 2> walks;
    for (Walker::Walk& walk : walks) {
      if (&walk != walks.data()) scale(direction, -1);
      const double promised = -dot(direction, best().gradient);
      walk = walker_.walk(direction, curvature, walls);
      if (walk.fell && has_moved()) {
        finding_.to_edge = walk.end == End::edge;
        note_a_saddle(direction, promised, curvature);
        if ((walk.end == End::horizon || walk.end == End::edge) && has_run_away(sampler_, best()))
          return blame(Kind::endless, direction);
        return blame(Kind::lower, direction);
      }
      const bool blocked = walk.end == End::edge && walk.level == 0;
      if (blocked && promised * walk.length > walker_.rounding().noise()) return blame(Kind::edge, direction);
      if (walk.fell && walk.end == End::horizon) return blame(Kind::tail, direction);
    }
    if (const auto kind = line.inexact ? scan(direction) : std::nullopt) {
      note_a_saddle(direction, slope / reach, curvature);
      return kind;
    }
    const bool may_be_rounded = !sampler_.has_gradient() && sampler_.precision() == epsilon && rough_.empty();
    if (may_be_rounded && walks[1].end == End::wall && walker_.rises_by_a_jump(direction, walks[1]))
      rough_ = direction;
    return judge_level(direction, walks, walls);
  }

  // The direction is that of the second walk.
  std::optional<Kind> judge_level(Vector& direction, const std::array<Walker::Walk, 2>& walks,
                                  const Walls& walls) {
    const auto [first, second] = walks;
    met_a_wall_ = met_a_wall_ || first.end == End::wall || second.end == End::wall;
    if ((first.end == End::horizon) != (second.end == End::horizon)) {
      const Walker::Walk& ended = first.end == End::horizon ? second : first;
      if (second.end == End::horizon) scale(direction, -1);
      ends_on_one_side_ = ends_on_one_side_ || ended.end == End::wall;
      if (ended.end == End::wall && walker_.rises_like_a_tail(direction, ended.length, walls))
        return blame(Kind::tail, direction);
    }
    const double share = relative_length(direction, spans_);
    const double level = std::max(first.level, second.level);
    if (level * share > std::max(open_share, 30 * tolerance_of(sampler_))) {
      leave_open(direction);
      level_for_ever_ = first.end == End::horizon && second.end == End::horizon;
      const auto lost_the_floor = [](const Walker::Walk& walk) {
        return walk.end == End::wall && walk.level < 1e3;
      };
      if (!walls.empty() && finding_.bend.empty() && std::ranges::any_of(walks, lost_the_floor))
        finding_.bend = direction;
    } else {
      error_ = std::max(error_, share * std::max(first.length, second.length));
    }
    return {};
  }

  Sampler& sampler_;
  Directions directions_;
  ConstSpan tight_sizes_;
  Finding& finding_;
  Vector sizes_;
  Vector spans_;  ///< Unlike the sizes, they do not shrink as a parameter nears zero.
  Walker walker_;
  std::set<std::size_t> open_;
  Vector rough_;  ///< A direction in which the loss jumps.
  double error_ = 0;
  bool met_a_wall_ = false;
  bool ends_on_one_side_ = false;  ///< Of some level line.
  bool level_for_ever_ = false;    ///< Of the last line, both ways.
};

}  // namespace

void survey(Sampler& sampler, Directions directions, ConstSpan tight_sizes, Finding& finding) {
  Survey survey(sampler, std::move(directions), tight_sizes, finding);
  finding.kind = survey.run();
  finding.best = survey.best();
  // At the end of the range of numbers, overflow looks like a wall.
  if (finding.kind == Kind::minimum && (finding.best.loss < -1e300 || max_abs(finding.best.x) > 1e300)) {
    finding.kind = Kind::tail;
    finding.parameters = parameters_along(sampler, sampler.start().x, finding.best.x, 1e-6);
  }
  const bool ordinary = finding.kind == Kind::minimum && finding.parameters.empty() &&
                        finding.gentlest == Finding::Gentlest::curved;
  if (!ordinary && finding.kind != Kind::lower && has_run_away(sampler, finding.best))
    finding.kind = Kind::endless;
}

}  // namespace thalweg
