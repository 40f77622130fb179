#include "run_files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <filesystem>

#include <thalweg/io/csv_writer.hpp>
#include <thalweg/io/unicode.hpp>

#include "report.hpp"
#include "text_table.hpp"

namespace thalweg::cli {
namespace {

constexpr int closed_pipe_status = 128 + SIGPIPE;

void require_svg(const std::filesystem::path& name) {
  constexpr std::array others{".png", ".pdf", ".jpg",  ".jpeg", ".gif", ".webp",
                              ".bmp", ".tif", ".tiff", ".eps",  ".ps",  ".svgz"};
  if (std::ranges::count(others, folded(name.extension().string())) > 0)
    throw Error("--plot writes SVG, so it needs a file name such as run.svg.");
}

void write_steps(OutputFile& file, const Run& run, const std::vector<std::string>& names) {
  const bool validated = !run.validation_losses.empty();
  std::vector<std::string> fixed{"step", "loss"};
  if (validated) fixed.emplace_back("validation_loss");
  CsvWriter csv;
  for (const std::string& name : fixed) csv.label(name);
  for (const std::string& name : names) {
    std::string label = name;
    if (std::ranges::count(fixed, name) > 0) {
      do label += " (parameter)";
      while (std::ranges::count(names, label) > 0);
    }
    csv.label(label);
  }
  csv.end_row();
  for (std::size_t step = 0; step < run.losses.size(); ++step) {
    csv.label(std::to_string(step));
    csv.number(run.losses[step]);
    if (validated) csv.number(run.validation_losses.at(step));
    for (const double value : run.path.at(step)) csv.number(value);
    csv.end_row();
    file.write(csv.take());
  }
  file.write(csv.take());
}

}  // namespace

RunFiles::RunFiles(const Arguments& arguments) : arguments_(arguments) {
  require_svg(arguments.text("--plot").value_or(""));
  open("--save");
  if (!path_in_report()) open("--path");
  open("--plot");
}

bool RunFiles::path_in_report() const { return arguments_.text("--path") == "-" && arguments_.has("--json"); }

void RunFiles::open(const std::string& option) {
  const std::optional<std::string> path = arguments_.text(option);
  if (path == "-" && arguments_.has("--json"))
    throw Error(fmt::format("{} and --json cannot share standard output.", option));
  if (path) files_.try_emplace(option, *path);
}

void RunFiles::note(const Error& error) {
  failure_ =
      failure_ ? Error(fmt::format("{} {}", failure_->cause(), error.what()), failure_->place()) : error;
}

bool RunFiles::write(const std::string& option, FunctionRef<void(OutputFile&)> fill) {
  // It is closed on the way out, which gives back the space of a file that did not fit.
  const auto file = files_.extract(option);
  if (!file) return false;
  std::signal(SIGPIPE, SIG_IGN);
  try {
    fill(file.mapped());
    file.mapped().commit();
    return true;
  } catch (const WriteError& error) {
    if (error.code() == EPIPE && arguments_.text(option) == "-")
      reader_left_ = true;
    else
      note(error);
  } catch (const Error& error) {
    note(error);
  }
  return false;
}

std::string RunFiles::save(const Run& run, FunctionRef<std::string()> model_text, Json& report) {
  const std::optional<std::string> path = arguments_.text("--save");
  if (!path) return {};
  const bool saved =
      succeeded(run.outcome) && write("--save", [&](OutputFile& file) { file.write(model_text()); });
  report.set("saved", saved ? Json(*path) : Json());
  if (!succeeded(run.outcome))
    return fmt::format("The fit failed, so {} was not written.\n", path == "-" ? "the model" : *path);
  return saved && path != "-" ? fmt::format("Saved the model as {}.\n", *path) : "";
}

void RunFiles::write_path(const Run& run, const std::vector<std::string>& names, Json& report) {
  if (path_in_report()) report.set("path", run.path).set("losses", run.losses);
  write("--path", [&](OutputFile& file) { write_steps(file, run, names); });
}

void RunFiles::write_plot(FunctionRef<plot::Figure()> draw) {
  write("--plot", [&](OutputFile& file) { file.write(plot::to_svg(draw())); });
}

int RunFiles::finish(int status, const Json& report, FunctionRef<std::string()> text) {
  const bool as_json = arguments_.has("--json");
  if (failure_) {
    // The result may have taken hours, so it is shown beside the error.
    std::fputs(printable(as_json ? report.text() + '\n' : text()).c_str(), stderr);
    throw Error(*failure_);
  }
  std::signal(SIGPIPE, SIG_DFL);
  as_json ? print_json(report) : print_text(arguments_, text());
  return reader_left_ ? closed_pipe_status : status;
}

}  // namespace thalweg::cli
