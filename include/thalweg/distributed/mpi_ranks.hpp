#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <thalweg/base/ranks.hpp>

namespace thalweg {

/// The processes of `MPI_COMM_WORLD`. Link `thalweg::distributed`, and do the work inside `together`:
///
///     const MpiRanks ranks;
///     ranks.together([&] { solution = solve_least_squares(own_rows, own_b, {.descent = {.ranks = &ranks}});
///     });
///
/// Each exchange opens with a roll call of four numbers, which a rank that has thrown attends too. So a
/// failure reaches the others at their next exchange, whichever that is, and no rank is left waiting.
class MpiRanks final : public Ranks {
 public:
  /// Starts MPI, and later ends it, unless the program has started it already.
  MpiRanks();
  ~MpiRanks() override;
  MpiRanks(const MpiRanks&) = delete;
  MpiRanks& operator=(const MpiRanks&) = delete;

  std::size_t index() const override;
  std::size_t count() const override;
  /// This rank's share of its machine's cores, for a `ThreadLimit`.
  std::size_t threads() const;

  void sum(Span values) const override;
  std::vector<std::string> gather(std::string bytes) const override;
  std::vector<std::string> exchange(std::vector<std::string> parcels) const override;
  double largest(double value) const override;
  void together(FunctionRef<void()> work) const override;

 private:
  class World;
  std::unique_ptr<World> world_;
};

}  // namespace thalweg
