#pragma once
#include <string>
#include <vector>

#include <thalweg/plot/figure.hpp>

namespace thalweg::plot {

struct Tick {
  double value = 0;
  std::string label;
};

/// To at most `digits` significant digits, with a true minus sign.
std::string figure_label(double value, int digits);

/// The smallest of 1, 2 or 5 times a power of ten that is at least `least`.
double round_step(double least);

/// Round values inside the range, at most about `most`.
std::vector<Tick> ticks_of(Interval range, Scale scale, double most);

}  // namespace thalweg::plot
