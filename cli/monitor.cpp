#include "monitor.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include <thalweg/base/wording.hpp>

namespace thalweg::cli {
namespace {

constexpr std::size_t bar_width = 12;
// Back to the start of the line and erase it.
constexpr const char* fresh_line = "\r\x1b[K";

std::atomic<bool> interrupt_seen = false;

void note_interrupt(int /*signal*/) {
  interrupt_seen = true;
  std::signal(SIGINT, SIG_DFL);
}

}  // namespace

Monitor::Monitor(Options& options) : options_(options) {
  std::signal(SIGINT, note_interrupt);
  options.interrupted = [] { return interrupt_seen.load(); };
  if (isatty(STDERR_FILENO) != 0) options.on_step = [this](const Progress& progress) { show(progress); };
}

Monitor::~Monitor() {
  std::signal(SIGINT, SIG_DFL);
  options_.on_step = nullptr;
  if (shown_) std::fputs(fresh_line, stderr);
}

void Monitor::show(const Progress& progress) {
  if (progress.seconds < next_showing_) return;
  next_showing_ = progress.seconds + 0.1;
  shown_ = true;
  std::string line = fmt::format("step {}  loss {}", progress.step, rounded(progress.loss, 5));
  if (progress.validation_loss) line += "  validation " + rounded(*progress.validation_loss, 5);
  if (const double done = progress.share_done.value_or(0); done > 0) {
    const std::string filled(static_cast<std::size_t>(done * bar_width), '#');
    line = fmt::format("[{:{}}] {}  {:.0f} s left", filled, bar_width, line,
                       progress.seconds * (1 - done) / done);
  } else {
    line += fmt::format("  {:.0f} s", progress.seconds);
  }
  // Cut to 79 columns, as a line that wraps cannot be redrawn.
  std::fputs(fmt::format("{}{:.79}", fresh_line, line).c_str(), stderr);
}

}  // namespace thalweg::cli
