// Links MPI. It is built and not run, as the tests of --mpi start ranks of their own.
#include <thalweg/distributed/mpi_ranks.hpp>

int main() { return thalweg::MpiRanks().count() > 0 ? 0 : 1; }
