#include "run_files.hpp"

#include <thalweg/base/error.hpp>
#include <thalweg/io/csv_writer.hpp>

namespace thalweg::cli {

RunFiles::RunFiles(const Arguments& arguments)
    : path_in_report_(arguments.text("--path") == "-" && arguments.has("--json")) {
  const std::string plot = arguments.text("--plot").value_or("");
  for (const char* other_format : {"-", ".png", ".pdf", ".jpg", ".jpeg"}) {
    if (plot.ends_with(other_format))
      throw Error("--plot writes SVG, so it needs a file name such as run.svg.");
  }
  if (arguments.has("--path") && !path_in_report_) path_.emplace(*arguments.text("--path"));
  if (arguments.has("--plot")) plot_.emplace(*arguments.text("--plot"));
}

void RunFiles::write_path(const Run& run, const std::vector<std::string>& names, Json& report) {
  if (path_in_report_) report.set("path", run.path).set("losses", run.losses);
  if (!path_) return;
  const bool validated = !run.validation_losses.empty();
  CsvWriter csv;
  csv.label("step");
  csv.label("loss");
  if (validated) csv.label("validation_loss");
  for (const std::string& name : names) csv.label(name);
  csv.end_row();
  for (std::size_t step = 0; step < run.losses.size(); ++step) {
    csv.label(std::to_string(step));
    csv.number(run.losses[step]);
    if (validated) csv.number(run.validation_losses.at(step));
    for (const double value : run.path.at(step)) csv.number(value);
    csv.end_row();
    path_->write(csv.take());
  }
  path_->write(csv.take());
  path_->commit();
}

void RunFiles::write_plot(FunctionRef<plot::Figure()> draw) {
  if (!plot_) return;
  plot_->write(plot::to_svg(draw()));
  plot_->commit();
}

}  // namespace thalweg::cli
