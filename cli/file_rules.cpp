#include "file_rules.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>

#include <thalweg/base/error.hpp>
#include <thalweg/io/file_path.hpp>
#include <thalweg/io/output_file.hpp>

namespace thalweg::cli {
namespace {

using Kind = Option::Kind;

constexpr const char* standard_input = "/dev/stdin";
constexpr const char* standard_output = "/dev/stdout";

void refuse_overwriting(const Option& output, const Arguments& arguments, const std::string& path,
                        std::string_view description) {
  const std::string given = *arguments.text(output.name);
  if (output.kind != Kind::output_file || given == "-" || !same_file(given, path)) return;
  throw Error(fmt::format("{} would overwrite {}. Choose another name.", output.name, description),
              {.file = given});
}

// Every command prints there, so this holds even if no option is `-`.
void refuse_printing_into(const std::string& path, std::string_view description) {
  if (!same_file(path, standard_output)) return;
  throw Error(fmt::format("Standard output goes to {}. Send it elsewhere.", description), {.file = path});
}

void refuse_shared_stream(const std::vector<Option>& files, const Arguments& arguments, Kind kind) {
  std::vector<std::string> users;
  for (const Option& file : files) {
    if (file.kind == kind && arguments.text(file.name) == "-") users.push_back(file.name);
  }
  if (users.size() < 2) return;
  throw Error(fmt::format("Only one file can {}, not both {} and {}.",
                          kind == Kind::input_file ? "come from standard input" : "go to standard output",
                          users[0], users[1]));
}

}  // namespace

std::vector<Option> files_given(const Command& command, const Arguments& arguments) {
  std::vector<Option> files = command.positionals;
  for (const OptionGroup& group : command.groups)
    files.insert(files.end(), group.options.begin(), group.options.end());
  std::erase_if(files, [&](const Option& option) {
    return (option.kind != Kind::input_file && option.kind != Kind::output_file) ||
           !arguments.has(option.name);
  });
  return files;
}

void settle_files(const std::vector<Option>& files, Arguments& arguments) {
  for (const Option& file : files) {
    const std::string path = *arguments.text(file.name);
    if (file.kind != Kind::output_file) continue;
    const std::optional<int> descriptor = descriptor_named(path);
    // Later that number could belong to another of the command's files.
    if (descriptor && fcntl(*descriptor, F_GETFD) < 0) throw WriteError(path, EBADF);
    if (path == "-" || descriptor == STDOUT_FILENO || same_file(path, standard_output))
      arguments.give_standard_output_to(file.name);
  }
  refuse_shared_stream(files, arguments, Kind::input_file);
  refuse_shared_stream(files, arguments, Kind::output_file);
  for (const Option& file : files) {
    const std::string given = *arguments.text(file.name), path = given == "-" ? standard_input : given;
    if (file.kind == Kind::output_file && given == "-") continue;
    const std::string description = "the file given as " + file.name;
    refuse_printing_into(path, description);
    for (const Option& output : files) {
      if (&output != &file && output.name != file.replaced_by)
        refuse_overwriting(output, arguments, path, description);
    }
  }
}

void protect_input(const std::vector<Option>& files, const Arguments& arguments, const std::string& path,
                   std::string_view description) {
  refuse_printing_into(path, description);
  for (const Option& output : files) refuse_overwriting(output, arguments, path, description);
}

}  // namespace thalweg::cli
