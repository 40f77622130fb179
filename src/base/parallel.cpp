#include <thalweg/base/parallel.hpp>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace thalweg {
namespace {

// About 25 microseconds of streaming arithmetic.
constexpr std::size_t operations_worth_a_thread = 100'000;

thread_local std::size_t thread_limit = 0;
std::atomic<bool> workers_ended_before_fork = true;
std::atomic<bool> workers_lost = false;

// A forked child has none of its parent's workers and would wait for them for ever. So they are ended
// before a fork. That fails while another thread uses them, and the child then runs its loops alone.
void guard_against_fork() {
  const auto end_workers = [] {
    if (workers_lost) return;
    tbb::task_scheduler_handle workers{tbb::attach{}};
    workers_ended_before_fork = tbb::finalize(workers, std::nothrow);
  };
  const auto in_child = [] { workers_lost = workers_lost || !workers_ended_before_fork; };
  [[maybe_unused]] static const int registered = pthread_atfork(end_workers, nullptr, in_child);
}

std::size_t core_count() {
  static const auto cores = static_cast<std::size_t>(tbb::info::default_concurrency());
  return cores;
}

// Each thread reserves about 70 MB of addresses for its stack and heap. Under `ulimit -v` they get a quarter.
std::size_t threads_that_fit() {
  constexpr rlim_t addresses_per_thread = 256 << 20;
  rlimit addresses{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &addresses);
  return std::min<rlim_t>(core_count(), 1 + addresses.rlim_cur / addresses_per_thread);
}

std::size_t threads_that_start(std::size_t wanted) {
  std::mutex gate;
  std::vector<std::jthread> others;
  const std::scoped_lock until_all_have_started(gate);
  try {
    while (others.size() + 1 < wanted) others.emplace_back([&] { const std::scoped_lock wait(gate); });
  } catch (const std::system_error&) {
    return others.size() + 1;
  }
  return wanted;
}

// oneTBB ends the program if a worker cannot start another, so it is held to as many as can start.
std::size_t usable_threads() {
  static const std::size_t usable = threads_that_start(threads_that_fit());
  if (usable < core_count()) {
    static const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, usable);
  }
  return usable;
}

}  // namespace

ThreadLimit::ThreadLimit(std::size_t threads) : previous_(thread_limit) {
  if (threads > 0) thread_limit = threads;
}

ThreadLimit::~ThreadLimit() { thread_limit = previous_; }

std::size_t thread_count() {
  if (thread_limit == 1) return 1;
  return thread_limit == 0 ? core_count() : std::min(thread_limit, core_count());
}

void parallel_for(std::size_t count, FunctionRef<void(std::size_t)> body) {
  const std::size_t threads = count < 2 || workers_lost ? 1 : std::min(count, thread_count());
  if (threads == 1 || usable_threads() == 1) {
    for (std::size_t i = 0; i < count; ++i) body(i);
    return;
  }
  guard_against_fork();
  // One task for each thread keeps to the limit. Task t starts at index t, so that a repeated loop tends
  // to find its data in the same core's cache.
  std::atomic<std::size_t> next = threads;
  const auto work = [&](std::size_t first) {
    const ThreadLimit nested_loops(1);
    for (std::size_t i = first; i < count; i = next++) body(i);
  };
  tbb::parallel_for(std::size_t{0}, threads, work, tbb::static_partitioner{});
}

std::size_t part_count(std::size_t operations) {
  const std::size_t worthwhile = operations / operations_worth_a_thread;
  return worthwhile < 2 ? 1 : std::min(worthwhile, thread_count());
}

Range part_of(std::size_t size, std::size_t parts, std::size_t index, std::size_t multiple) {
  const std::size_t blocks = (size + multiple - 1) / multiple;
  const auto edge = [&](std::size_t part) { return std::min(size, blocks * part / parts * multiple); };
  return {edge(index), edge(index + 1)};
}

}  // namespace thalweg
