#pragma once
#include <thalweg/descent/options.hpp>

namespace thalweg::cli {

/// While it lives, Ctrl-C ends the run in good order (a second one ends the program), and a run that
/// takes more than half a second shows its progress if standard error is a terminal.
class Monitor {
 public:
  /// Sets `interrupted` and `on_step` in the options, which must outlive it.
  explicit Monitor(Options& options);
  /// Clears the progress line.
  ~Monitor();
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

 private:
  void show(const Progress& progress);

  Options& options_;
  double next_showing_ = 0.5;
  bool shown_ = false;
};

}  // namespace thalweg::cli
