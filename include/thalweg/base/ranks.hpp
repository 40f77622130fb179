#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include <thalweg/base/vector.hpp>

namespace thalweg {

/// The processes that share the rows of one problem. This base class is a process on its own;
/// `distributed/` overrides it with MPI. Every rank must make the same calls in the same order.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual std::size_t index() const { return 0; }
  virtual std::size_t count() const { return 1; }

  /// Replaces each value by its sum over the ranks, with the same bits on each.
  virtual void sum(Span /*values*/) const {}
  /// Every rank's bytes, in the order of the ranks.
  virtual std::vector<std::string> gather(std::string bytes) const { return {std::move(bytes)}; }
};

inline const Ranks one_process;

}  // namespace thalweg
