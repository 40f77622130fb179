// Fits a table, after a call that cannot link without the sound libraries.
#include <cmath>
#include <cstdio>
#include <fstream>

#include <thalweg/base/error.hpp>
#include <thalweg/echo/cancel_echo.hpp>
#include <thalweg/models/table_fit.hpp>

int main() {
  try {
    thalweg::cancel_echo({"absent-far.wav", "absent-mic.wav", "clean.wav"});
    return 1;
  } catch (const thalweg::Error& error) {
    if (!error.place().file.starts_with("absent")) throw;
  }
  std::ofstream("line.csv") << "x,y\n0,0\n1,4\n2,6\n3,6\n";
  const thalweg::TableFit fit =
      thalweg::fit_table(thalweg::read_problem("line.csv", {.design = {.target = "y"}}));
  std::printf("slope %g, intercept %g\n", fit.parameters[0], fit.parameters[1]);
  return fit.outcome == thalweg::Outcome::converged && std::abs(fit.parameters[0] - 2) < 1e-6 ? 0 : 1;
}
