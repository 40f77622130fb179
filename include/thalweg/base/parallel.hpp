#pragma once
#include <cstddef>

#include <thalweg/base/function_ref.hpp>

namespace thalweg {

/// While it lives, parallel loops started by this thread use at most `threads` threads; 0 changes nothing.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::size_t threads);
  ~ThreadLimit();
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;

 private:
  std::size_t previous_;
};

/// The threads that a parallel loop started here may use.
std::size_t thread_count();

/// Calls `body(i)` for each i below `count`, in any order, and passes on an exception.
/// For repeatable sums, give each i its own partial sum and add those in order.
void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body);

/// Into how many parts to cut a job of about `operations` multiply-adds: one for each thread, or fewer
/// where waking a thread would cost more than it saves.
std::size_t part_count(std::size_t operations);

struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  std::size_t size() const { return end - begin; }
};

/// Part `index` of [0, size) cut into `parts` nearly equal ranges that begin at multiples of `multiple`.
Range part_of(std::size_t size, std::size_t parts, std::size_t index, std::size_t multiple = 1);

}  // namespace thalweg
