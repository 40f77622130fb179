#include "several_machines.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string_view>

#include <thalweg/base/error.hpp>

namespace thalweg::cli {
namespace {

namespace fs = std::filesystem;

// A name that no rank finds is left for the command to refuse, or to read as something else.
void require_shared(const Ranks& ranks, const std::string& path) {
  std::error_code failed;
  if (path == "-" || fs::is_other(path, failed))
    throw Error("With --mpi each rank reads its own part of a file, so the input cannot be a pipe.",
                {.file = path});
  const double size =
      fs::is_regular_file(path, failed) ? static_cast<double>(fs::file_size(path, failed)) : -1;
  if (size == ranks.largest(size)) return;
  throw Error(
      fmt::format("Rank {} {}. Every rank needs the same file at this path.", ranks.index(),
                  size < 0 ? "does not find this file" : "finds a shorter file than another rank does"),
      {.file = path});
}

// Only the second copy speaks, so that the note shows once, and only if there are several.
void note_whole_copies() {
  const char* rank = std::getenv("OMPI_COMM_WORLD_RANK");
  if (rank == nullptr || std::string_view(rank) != "1") return;
  std::fputs("Note: each copy that mpirun started does all the work. With --mpi, solve and fit share it.\n",
             stderr);
}

}  // namespace

Option mpi_option() { return {"--mpi", "", "Share the rows among the ranks that mpirun has started"}; }

void restart_with_mpi(std::vector<std::string> words) {
  std::string program = fs::read_symlink("/proc/self/exe").replace_filename("thalweg-mpi");
  std::vector<char*> pointers{program.data()};
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(program.c_str(), pointers.data());
  const std::string reason = std::strerror(errno);
  throw Error(fmt::format("--mpi needs {}, which is built where Open MPI is installed (libopenmpi-dev): {}.",
                          program, reason));
}

void share_among(const Ranks& ranks, const std::vector<Option>& files, Arguments& arguments) {
  arguments.set_ranks(ranks);
  if (ranks.count() == 1) return note_whole_copies();
  for (const Option& file : files) {
    const std::string path = *arguments.text(file.name);
    if (file.kind == Option::Kind::input_file)
      require_shared(ranks, path);
    else if (ranks.index() > 0 && path != "-")
      arguments.replace(file.name, "/dev/null");
  }
}

}  // namespace thalweg::cli
