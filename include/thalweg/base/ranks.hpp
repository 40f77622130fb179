#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include <thalweg/base/function_ref.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg {

/// The processes that share the rows of one problem. This base class is a process on its own;
/// `distributed/` overrides it with MPI. Every rank must make the same calls in the same order, from the
/// thread that started the job. A rank may throw at any point: the others' next call then throws too.
class Ranks {
 public:
  virtual ~Ranks() = default;

  virtual std::size_t index() const { return 0; }
  virtual std::size_t count() const { return 1; }

  /// Replaces each value by its sum over the ranks, with the same bits on each.
  virtual void sum(Span /*values*/) const {}
  /// Every rank's bytes, in the order of the ranks.
  virtual std::vector<std::string> gather(std::string bytes) const { return {std::move(bytes)}; }
  /// Hands `parcels[i]` to rank i, and returns the parcels for this rank in the order of their senders.
  virtual std::vector<std::string> exchange(std::vector<std::string> parcels) const { return parcels; }
  /// The largest of the ranks' values.
  virtual double largest(double value) const { return value; }
  /// Runs `work`, which holds all the calls above. If it throws on any rank, this throws the same on all.
  virtual void together(FunctionRef<void()> work) const { work(); }

  /// Whether it holds on some rank. Whatever ends a loop and depends on a clock or a signal goes through
  /// this.
  bool any(bool holds) const { return largest(holds ? 1 : 0) > 0; }
};

inline const Ranks one_process;

}  // namespace thalweg
