// The command that `thalweg ... --mpi` turns into. Only this one links MPI.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include <thalweg/base/parallel.hpp>
#include <thalweg/distributed/mpi_ranks.hpp>

#include "program.hpp"

int main(int count, char** words) {
  const thalweg::MpiRanks ranks;
  const thalweg::ThreadLimit threads(ranks.threads());
  if (ranks.index() > 0) {
    const int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
  }
  // mpirun passes Ctrl-C on as SIGTERM.
  std::signal(SIGTERM, [](int) { std::raise(SIGINT); });
  return thalweg::cli::run_program({words + 1, words + count}, ranks);
}
