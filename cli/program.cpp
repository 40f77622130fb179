#include "program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <new>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>

#include "commands.hpp"
#include "parse.hpp"
#include "report.hpp"
#include "several_machines.hpp"

namespace thalweg::cli {
namespace {

bool same_file(const std::string& first, const std::string& second) {
  namespace fs = std::filesystem;
  std::error_code failed;
  if (first == "-" || second == "-" || fs::is_character_file(first, failed)) return false;
  if (fs::equivalent(first, second, failed)) return true;
  return fs::absolute(first, failed).lexically_normal() == fs::absolute(second, failed).lexically_normal();
}

std::vector<Option> files_given(const Command& command, const Arguments& arguments) {
  std::vector<Option> files = command.positionals;
  for (const OptionGroup& group : command.groups)
    files.insert(files.end(), group.options.begin(), group.options.end());
  std::erase_if(files, [&](const Option& option) {
    const bool file = option.kind == Option::Kind::input_file || option.kind == Option::Kind::output_file;
    return !file || !arguments.has(option.name);
  });
  return files;
}

void refuse_overwriting(const std::vector<Option>& files, const Arguments& arguments) {
  for (const Option& output : files) {
    for (const Option& other : files) {
      const std::string path = *arguments.text(output.name);
      if (output.kind == Option::Kind::output_file && &output != &other &&
          same_file(path, *arguments.text(other.name))) {
        throw Error(fmt::format("{} would overwrite the file given as {}. Choose another name.", output.name,
                                other.name),
                    {.file = path});
      }
    }
  }
}

int dispatch(const std::vector<std::string>& words, const Ranks& ranks) {
  // Before the words are parsed, so that even bad usage is reported only once.
  if (&ranks == &one_process && std::ranges::find(words, "--mpi") != words.end()) restart_with_mpi(words);
  const std::vector<Command> commands = all_commands();
  auto invocation = parse(commands, words);
  int status = 0;
  if (invocation) {
    const std::vector<Option> files = files_given(*invocation->command, invocation->arguments);
    refuse_overwriting(files, invocation->arguments);
    share_among(ranks, files, invocation->arguments);
    const ThreadLimit threads(invocation->arguments.count("--threads", 1).value_or(0));
    status = invocation->command->run(invocation->arguments);
  }
  if (std::fflush(stdout) != 0) {
    throw Error(fmt::format("Cannot write: {}.", std::strerror(errno)), {.file = "standard output"});
  }
  return status;
}

}  // namespace

int run_program(const std::vector<std::string>& words, const Ranks& ranks) {
  const bool as_json = std::find(words.begin(), words.end(), "--json") != words.end();
  try {
    int status = 0;
    ranks.together([&] { status = dispatch(words, ranks); });
    return status;
  } catch (const Error& error) {
    return report_error(error, as_json);
  } catch (const std::bad_alloc&) {
    return report_error(Error("There is not enough memory for this input."), as_json);
  } catch (const std::exception& error) {
    return report_error(Error(error.what()), as_json);
  }
}

}  // namespace thalweg::cli
