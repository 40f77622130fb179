#include "program.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>
#include <thalweg/io/output_file.hpp>

#include "commands.hpp"
#include "file_rules.hpp"
#include "parse.hpp"
#include "report.hpp"
#include "several_machines.hpp"

namespace thalweg::cli {
namespace {

// A file would otherwise be opened under the number of a closed stream, and be printed into. Input and
// results still fail there, but whoever closes standard error only wants no remarks.
void plug_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);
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
    settle_files(files, invocation->arguments);
    share_among(ranks, files, invocation->arguments);
    const ThreadLimit threads(invocation->arguments.count("--threads", 1).value_or(0));
    status = invocation->command->run(invocation->arguments);
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw WriteError("-", errno);
  return status;
}

}  // namespace

int run_program(const std::vector<std::string>& words, const Ranks& ranks) {
  const bool as_json = std::find(words.begin(), words.end(), "--json") != words.end();
  plug_closed_streams();
  std::signal(SIGXFSZ, SIG_IGN);  // A file past `ulimit -f` is then an error like any other.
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
