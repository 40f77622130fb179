#pragma once
#include <span>
#include <string>

#include <thalweg/descent/objective.hpp>
#include <thalweg/descent/options.hpp>
#include <thalweg/descent/run.hpp>
#include <thalweg/plot/figure.hpp>

// Ready pictures of runs that were made with `Options::record_path`.
namespace thalweg::plot {

struct LabelledRun {
  std::string label;  ///< Such as "rate 0.08"; the run's method if empty.
  const Run* run = nullptr;
};

/// Loss against step, with the loss on held-out rows dashed. The scale is logarithmic unless a loss is
/// negative, and does not stretch to follow a run that diverges.
Panel loss_panel(std::span<const LabelledRun> runs);

/// The trails on the loss: on its curve for one parameter, and on its contours for two. For more, the
/// contours are of a slice through the best end point, along the two parameters that moved furthest.
/// Of the options, the names and the bounds are used.
Panel map_panel(const Objective& objective, std::span<const LabelledRun> runs, const Options& options = {});

/// One slide with the map and the loss curves side by side.
Figure descent_figure(const std::string& title, const Objective& objective, std::span<const LabelledRun> runs,
                      const Options& options = {});

}  // namespace thalweg::plot
