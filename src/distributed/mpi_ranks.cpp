#include <thalweg/distributed/mpi_ranks.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <optional>
#include <string_view>
#include <thread>

#include <thalweg/base/error.hpp>
#include <thalweg/base/parallel.hpp>

namespace thalweg {
namespace {

// MPI counts in an int.
constexpr std::size_t most_per_message = 1 << 27;

enum class Call : std::uint8_t { end, sum, parcels, largest };

// Not a std::exception, so that only `together` catches it.
struct RankFailed {
  int first;
};

// Open MPI's component `cm` spends a fifth of a second looking for network cards, which ranks on one machine
// do not need. A choice on the command line or in the environment stands.
void skip_fabrics_on_one_machine() {
  const char* all = std::getenv("OMPI_COMM_WORLD_SIZE");
  const char* here = std::getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
  if (all == nullptr || here == nullptr || std::string_view(all) != here) return;
  if (std::getenv("OMPI_MCA_mtl") == nullptr) setenv("OMPI_MCA_pml", "ob1", 0);
}

template <class Send>
void in_pieces(std::size_t size, const Send& send) {
  for (std::size_t first = 0; first < size; first += most_per_message)
    send(first, static_cast<int>(std::min(most_per_message, size - first)));
}

}  // namespace

class MpiRanks::World {
 public:
  World() {
    int started = 0, level = 0;
    MPI_Initialized(&started);
    owns_mpi_ = started == 0;
    if (owns_mpi_) {
      skip_fabrics_on_one_machine();
      MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &communicator);
    MPI_Comm_set_errhandler(communicator, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(communicator, &index);
    MPI_Comm_size(communicator, &count);
    MPI_Comm machine = MPI_COMM_NULL;
    MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &on_this_machine);
    MPI_Comm_free(&machine);
  }

  ~World() {
    MPI_Comm_free(&communicator);
    if (owns_mpi_) MPI_Finalize();
  }

  World(const World&) = delete;
  World& operator=(const World&) = delete;

  /// Returns the largest `value`. Throws if a rank has failed, or the ranks are not at the same call.
  double roll_call(Call call, std::size_t size = 0, double value = 0, bool failed = false) const {
    const auto purpose = static_cast<double>(4 * size + static_cast<std::size_t>(call));
    std::array<double, 4> answers{failed ? static_cast<double>(count - index) : 0, purpose, -purpose, value};
    MPI_Allreduce(MPI_IN_PLACE, answers.data(), answers.size(), MPI_DOUBLE, MPI_MAX, communicator);
    if (answers[0] > 0) throw RankFailed{count - static_cast<int>(answers[0])};
    if (answers[1] != -answers[2]) throw RankFailed{-1};
    return answers[3];
  }

  /// Sends `parcel_for(i)` to each other rank i. This rank's own place is left empty.
  std::vector<std::string> swap(FunctionRef<const std::string&(int)> parcel_for) const {
    std::vector<std::uint64_t> sizes(count);
    std::vector<std::string> received(count);
    for (int rank = 0; rank < count; ++rank) sizes[rank] = rank == index ? 0 : parcel_for(rank).size();
    roll_call(Call::parcels);
    MPI_Alltoall(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, sizes.data(), 1, MPI_UINT64_T, communicator);
    for (int rank = 0; rank < count; ++rank) received[rank].resize(sizes[rank]);
    roll_call(Call::parcels);  // A rank may just have run out of memory.
    std::vector<MPI_Request> requests;
    for (int rank = 0; rank < count; ++rank) {
      if (rank == index) continue;
      in_pieces(sizes[rank], [&](std::size_t first, int size) {
        MPI_Irecv(&received[rank][first], size, MPI_BYTE, rank, 0, communicator, &requests.emplace_back());
      });
      const std::string& parcel = parcel_for(rank);
      in_pieces(parcel.size(), [&](std::size_t first, int size) {
        MPI_Isend(&parcel[first], size, MPI_BYTE, rank, 0, communicator, &requests.emplace_back());
      });
    }
    MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
    return received;
  }

  /// The error that rank `from` holds, on every rank.
  Error spread(const std::optional<Error>& own, int from) const {
    std::string cause = own ? own->cause() : "";
    Place place = own ? own->place() : Place{};
    for (std::size_t* number : {&place.line, &place.column, &place.position, &place.length})
      MPI_Bcast(number, sizeof *number, MPI_BYTE, from, communicator);
    for (std::string* text : {&cause, &place.file, &place.formula}) {
      int size = static_cast<int>(std::min(text->size(), most_per_message));
      MPI_Bcast(&size, 1, MPI_INT, from, communicator);
      text->resize(size);
      MPI_Bcast(text->data(), size, MPI_BYTE, from, communicator);
    }
    return Error(cause, place);
  }

  MPI_Comm communicator = MPI_COMM_NULL;
  int index = 0;
  int count = 1;
  int on_this_machine = 1;

 private:
  bool owns_mpi_ = false;
};

MpiRanks::MpiRanks() : world_(std::make_unique<World>()) {}
MpiRanks::~MpiRanks() = default;

std::size_t MpiRanks::index() const { return world_->index; }
std::size_t MpiRanks::count() const { return world_->count; }

std::size_t MpiRanks::threads() const {
  const std::size_t share = std::thread::hardware_concurrency() / world_->on_this_machine;
  return std::clamp<std::size_t>(share, 1, thread_count());
}

void MpiRanks::sum(Span values) const {
  world_->roll_call(Call::sum, values.size());
  in_pieces(values.size(), [&](std::size_t first, int size) {
    MPI_Allreduce(MPI_IN_PLACE, &values[first], size, MPI_DOUBLE, MPI_SUM, world_->communicator);
  });
}

std::vector<std::string> MpiRanks::gather(std::string bytes) const {
  std::vector<std::string> all = world_->swap([&](int) -> const std::string& { return bytes; });
  all[index()] = std::move(bytes);
  return all;
}

std::vector<std::string> MpiRanks::exchange(std::vector<std::string> parcels) const {
  std::vector<std::string> all = world_->swap([&](int rank) -> const std::string& { return parcels[rank]; });
  all[index()] = std::move(parcels[index()]);
  return all;
}

double MpiRanks::largest(double value) const { return world_->roll_call(Call::largest, 0, value); }

void MpiRanks::together(FunctionRef<void()> work) const {
  std::optional<Error> own;
  try {
    try {
      work();
    } catch (const Error& error) {
      own = error;
    } catch (const std::bad_alloc&) {
      own = Error("There is not enough memory for this input on rank " + std::to_string(index()) + ".");
    } catch (const std::exception& error) {
      own = Error(error.what());
    }
    world_->roll_call(Call::end, 0, 0, own.has_value());
  } catch (const RankFailed& failed) {
    if (failed.first >= 0) throw world_->spread(own, failed.first);
    throw Error("The ranks fell out of step. Give each the same options, files and kind of processor.");
  }
}

}  // namespace thalweg
