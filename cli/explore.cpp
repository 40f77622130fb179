#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "commands.hpp"
#include "descent_options.hpp"
#include "report.hpp"
#include "run_files.hpp"
#include "server.hpp"
#include "table_options.hpp"

extern char** environ;

namespace thalweg::cli {
namespace {

std::vector<OptionGroup> groups_for_tables() {
  OptionGroup model = model_options("linear, logistic or poisson (default: by the target)");
  std::erase_if(model.options, [](const Option& option) { return option.name == "--l1"; });
  return {column_options(), model, table_options()};
}

std::optional<std::string> first_table_option(const Arguments& arguments) {
  for (const OptionGroup& group : groups_for_tables()) {
    for (const Option& option : group.options) {
      if (arguments.has(option.name)) return option.name;
    }
  }
  return {};
}

// A name such as sales.csv is a valid formula too, but is never meant as one.
bool names_a_table(const std::filesystem::path& word) {
  constexpr std::array endings{".csv", ".tsv", ".txt", ".dat", ".data", ".libsvm", ".svm", ".gz", ".xlsx"};
  std::error_code unreadable;
  const std::filesystem::file_status status = std::filesystem::status(word, unreadable);
  return word == "-" || (exists(status) && !is_directory(status)) ||
         std::ranges::count(endings, folded(word.extension().string())) > 0;
}

web::Loss loss_of_table(const std::string& path, const Arguments& arguments) {
  TableFitOptions options = table_fit_options_from(arguments);
  options.glm.descent = {};  // The method and the steps are those of the race.
  const auto problem = std::make_shared<const TableProblem>(read_problem(path, options));
  fmt::print(stderr, "{}", text_of(problem->design.use));
  const Family family = problem->options.form.family;
  // The file's name stays out of the title, as an exported page is published.
  std::string title =
      fmt::format("{} of a {} fit of {}",
                  family == Family::linear ? "mean squared error" : "mean negative log-likelihood",
                  name_of(family), problem->design.coding.target);
  if (options.glm.l2 > 0) title += fmt::format(", with an L2 penalty of {}", rounded(options.glm.l2));
  return {title, problem->names, objective_of(problem)};
}

web::ExploreOptions explore_options_from(const Arguments& arguments) {
  web::ExploreOptions options{.preset = arguments.text("--preset").value_or(""),
                              .methods = arguments.list("--method"),
                              .rates = arguments.numbers(arguments.has("--rate") ? "--rate" : "--rates"),
                              .momentum = arguments.number("--momentum"),
                              .steps = arguments.count("--steps", 1),
                              .within = arguments.number("--within")};
  if (arguments.has("--rates")) arguments.refuse({"--rate"}, "with --rates");
  if (arguments.has("--start")) {
    const Start start = start_from(arguments);
    for (std::size_t i = 0; i < start.names.size(); ++i)
      options.start.emplace_back(start.names[i], start.values[i]);
  }
  const std::optional<std::string> loss = arguments.text("LOSS");
  if (!loss && first_table_option(arguments))
    throw Error("Name the table too: thalweg explore TABLE --target COLUMN.");
  if (!loss) return options;
  if (loss->empty()) throw Error("The formula is empty.");
  if (names_a_table(*loss)) {
    options.loss = loss_of_table(*loss, arguments);
  } else if (const std::optional<std::string> option = first_table_option(arguments)) {
    throw Error(fmt::format("{} applies to a table, and there is no file {}.", *option, cited(*loss)));
  } else {
    options.formula = *loss;
  }
  return options;
}

// If no browser opens, the user still has the printed address.
void open_in_browser(std::string address) {
#ifdef __APPLE__
  std::string opener = "open";
#else
  std::string opener = "xdg-open";
  // Without a desktop, xdg-open would put a text browser in this terminal.
  if (std::getenv("DISPLAY") == nullptr && std::getenv("WAYLAND_DISPLAY") == nullptr) return;
#endif
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // In a process group of its own, the browser outlives Ctrl-C.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const std::array<char*, 3> words{opener.data(), address.data(), nullptr};
  pid_t child = 0;
  posix_spawnp(&child, opener.c_str(), &files, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
}

int export_page(const Arguments& arguments, const std::string& path) {
  arguments.refuse({"--port"}, "with --export");
  RunFiles files(arguments);
  files.open("--export");
  const std::string page = web::Explorer(explore_options_from(arguments)).exported_page();
  const bool written = files.write("--export", [&](OutputFile& file) { file.write(page); });
  return files.finish(0, Json().set("exported", path).set("bytes", page.size()), [&]() -> std::string {
    if (!written || path == "-") return {};
    return fmt::format("Wrote {} ({} kB). It needs no server and no network.\n", path, page.size() / 1000);
  });
}

int run(const Arguments& arguments) {
  if (const std::optional<std::string> path = arguments.text("--export"))
    return export_page(arguments, *path);
  const std::size_t port = arguments.count("--port").value_or(0);
  if (port > 65535) throw Error(fmt::format("--port takes a number up to 65535, but got {}.", port));
  web::Explorer explorer(explore_options_from(arguments));
  web::serve(explorer, static_cast<int>(port), [&](const std::string& address) {
    arguments.has("--json") ? print_json(Json().set("address", address))
                            : print_text(arguments, address + '\n');
    fmt::print(stderr, "The explorer is at this address until you press Ctrl-C.\n");
    if (!arguments.has("--no-browser")) open_in_browser(address);
  });
  return 0;
}

}  // namespace

Command explore_command() {
  std::vector<OptionGroup> groups{
      {"Scene",
       {{"--preset", "NAME",
         "bowl (the default), parabola, stretched-bowl, rosenbrock, saddle, several-valleys or line-fit"},
        start_option(),
        {"--rates", "R1,R2", "A run at each rate (default: four around the limit)"},
        {"--rate", "R", "One run at this rate"},
        {"--method", "M1,M2", "The methods that race (default gd)"},
        {"--momentum", "B", "For the methods that take one"},
        {"--steps", "N", "Of each run (default 30)"},
        {"--within", "D", "A run has arrived once it stays this near the bottom"}}},
      {"Page",
       {{"--port", "N", "On 127.0.0.1 (default: any free one)"},
        {"--no-browser", "", "Only print the address"},
        {"--export", "PAGE.html", "Write one file that needs no server, and end",
         Option::Kind::output_file}}}};
  for (OptionGroup& group : groups_for_tables()) groups.push_back(std::move(group));
  return {"explore",
          "Open an interactive map of a loss",
          "explore 'x^2 + 10*sin(y)^2' --start x=2,y=1",
          {{.name = "LOSS",
            .help = "A formula, or a table to fit with --target",
            .kind = Option::Kind::input_file}},
          groups,
          run};
}

}  // namespace thalweg::cli
