#include "models/glm/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include <thalweg/kernels/vector_ops.hpp>

namespace thalweg::glm {
namespace {

constexpr double sparse_entry_cost = 2.5;
constexpr double row_cost = 20;

RowTerms terms_of(Worker& worker) {
  const Block& block = worker.block;
  return {block.rows().size(),   block.outputs(),      block.stride(),          worker.targets.data(),
          worker.weights.data(), worker.slopes.data(), worker.curvatures.data()};
}

// slopes <- the curvature of each row's loss times its `changes`. Returns their product with the changes.
double bend(Worker& worker) {
  const RowTerms rows = terms_of(worker);
  const double* change = worker.changes.data();
  const std::size_t end = rows.outputs * rows.stride;
  double total = 0;
  for (std::size_t i = 0; i < rows.rows; ++i) {
    double mean = 0;
    for (std::size_t at = i; rows.outputs > 1 && at < end; at += rows.stride) {
      mean += rows.curvatures[at] * change[at];
    }
    const double weight = rows.outputs > 1 ? rows.weights[i] : 1;
    for (std::size_t at = i; at < end; at += rows.stride) {
      rows.scores[at] = weight * rows.curvatures[at] * (change[at] - mean);
      total += rows.scores[at] * (change[at] - mean);
    }
  }
  return total;
}

}  // namespace

Worker::Worker(const StandardDesign& design, std::size_t outputs)
    : block(design, outputs),
      targets(block.stride()),
      weights(block.stride()),
      slopes(outputs * block.stride()),
      curvatures(slopes.size()),
      changes(slopes.size()) {}

bool Worker::next() {
  if (share.size() == 0) return false;
  block.select({share.begin, std::min(share.begin + height, share.end)});
  share.begin = block.rows().end;
  return true;
}

ConstSpan Worker::mean_curvatures() {
  const std::size_t rows = block.rows().size(), outputs = block.outputs();
  if (outputs == 1) return {curvatures.data(), rows};
  for (std::size_t i = 0; i < rows; ++i) {
    double total = 0;
    for (std::size_t k = 0; k < outputs; ++k) total += curvature(i, k, k);
    changes[i] = total / static_cast<double>(outputs);
  }
  return {changes.data(), rows};
}

Likelihood::Likelihood(const StandardDesign& design, Family family, std::size_t outputs, ConstSpan targets,
                       ConstSpan weights, double total_weight)
    : design_(design),
      family_(family),
      outputs_(outputs),
      targets_(targets),
      weights_(weights),
      total_weight_(total_weight),
      height_(Block::best_height(design)) {}

double Likelihood::pass_cost() const {
  const double row = design_.row_entries * (design_.sparse() ? sparse_entry_cost : 1) + row_cost;
  // Further outputs find the block in the cache.
  return row * static_cast<double>(design_.total_rows * (outputs_ + 1)) / 2 + 4 * static_cast<double>(size());
}

Span Likelihood::pass(std::size_t sums, std::size_t height, double work, FunctionRef<void(Worker&)> body) {
  ++passes_;
  const double cost = work * pass_cost() / static_cast<double>(design_.ranks->count());
  const std::size_t parts = part_count(static_cast<std::size_t>(cost / 2));
  while (workers_.size() < parts) workers_.emplace_back(design_, outputs_);
  parallel_for(parts, [&](std::size_t part) {
    Worker& worker = workers_[part];
    worker.part = part;
    worker.share = part_of(design_.rows, parts, part, row_granule);
    worker.height = height;
    worker.sums.assign(sums, 0.0);
    body(worker);
  });
  const Span total = workers_[0].sums;
  for (std::size_t part = 1; part < parts; ++part) add_scaled(total, 1, workers_[part].sums);
  design_.ranks->sum(total);
  scale(total, 1 / total_weight_);
  return total;
}

void Likelihood::load_rows(Worker& worker) const {
  const Range rows = worker.block.rows();
  std::copy_n(&targets_[rows.begin], rows.size(), worker.targets.data());
  if (weights_.empty()) {
    std::fill_n(worker.weights.data(), rows.size(), 1.0);
  } else {
    std::copy_n(&weights_[rows.begin], rows.size(), worker.weights.data());
  }
  for (std::size_t i = rows.size(); i % row_granule != 0; ++i) worker.targets[i] = worker.weights[i] = 0;
  if (separated.empty() || outputs_ > 1) return;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (separated[rows.begin + i]) worker.weights[i] = 0;
  }
}

Tally Likelihood::derive(Worker& worker) const {
  const Block& block = worker.block;
  load_rows(worker);
  worker.point.scores(block, worker.slopes.data());
  for (std::size_t k = 0; outputs_ > 1 && !separated.empty() && k < outputs_; ++k) {
    for (std::size_t i = 0; i < block.rows().size(); ++i) {
      if (separated[(block.rows().begin + i) * outputs_ + k])
        worker.slopes[k * block.stride() + i] = -infinity;
    }
  }
  return row_losses(family_, terms_of(worker));
}

void Likelihood::derive_curvatures(Worker& worker) const {
  if (family_ != Family::linear) {
    derive(worker);
    return;
  }
  load_rows(worker);
  std::ranges::fill(worker.slopes, 0.0);
  row_losses(family_, terms_of(worker));
}

Tally Likelihood::evaluate(ConstSpan theta, Span gradient) {
  const bool one_sweep = family_ == Family::linear && design_.sparse() != nullptr &&
                         design_.row_entries < 32 && !precise && !gradient.empty();
  const Span sums = pass(2 + gradient.size(), height_, 1, [&](Worker& worker) {
    worker.point.begin(design_, theta, precise);
    while (worker.next()) {
      if (one_sweep) {
        worker.sums[0] += worker.point.add_squared_misses(worker.block, targets_, weights_);
        continue;
      }
      const Tally tally = derive(worker);
      worker.sums[0] += tally.loss;
      worker.sums[1] += tally.correct;
      if (!gradient.empty()) worker.point.add(worker.block, worker.slopes.data());
    }
    if (!gradient.empty()) worker.point.write_sums(Span(worker.sums).subspan(2));
  });
  copy(gradient, sums.subspan(2));
  return {sums[0], sums[1]};
}

double Likelihood::evaluate_rows(std::span<const std::size_t> rows, ConstSpan theta, Span gradient) {
  Worker& worker = workers_.empty() ? workers_.emplace_back(design_, outputs_) : workers_[0];
  worker.point.begin(design_, theta);
  double loss = 0;
  for (const std::size_t row : rows) {
    worker.block.select({row, row + 1});
    loss += derive(worker).loss;
    worker.point.add(worker.block, worker.slopes.data());
  }
  worker.point.write_sums(gradient);
  return loss;
}

double Likelihood::hessian_product(ConstSpan theta, ConstSpan v, Span product) {
  const Span sums = pass(1 + size(), height_, 2, [&](Worker& worker) {
    worker.point.begin(design_, theta);
    worker.direction.begin(design_, v);
    while (worker.next()) {
      derive_curvatures(worker);
      worker.direction.scores(worker.block, worker.changes.data());
      worker.sums[0] += bend(worker);
      worker.direction.add(worker.block, worker.slopes.data());
    }
    worker.direction.write_sums(Span(worker.sums).subspan(1));
  });
  copy(product, sums.subspan(1));
  return sums[0];
}

double Likelihood::reach(ConstSpan move) {
  Vector reaches(thread_count());
  pass(0, height_, 1, [&](Worker& worker) {
    worker.direction.begin(design_, move);
    double most = 0;
    while (worker.next()) {
      const Block& block = worker.block;
      load_rows(worker);
      worker.direction.scores(block, worker.changes.data());
      for (std::size_t i = 0; i < block.rows().size(); ++i) {
        if (worker.weights[i] == 0) continue;
        // A single output is measured against zero.
        double low = outputs_ > 1 ? infinity : 0, high = -low;
        for (std::size_t k = 0; k < outputs_; ++k) {
          if (!separated.empty() && separated[(block.rows().begin + i) * outputs_ + k]) continue;
          low = std::min(low, worker.changes[k * block.stride() + i]);
          high = std::max(high, worker.changes[k * block.stride() + i]);
        }
        most = std::max(most, high - low);
      }
    }
    reaches[worker.part] = most;
  });
  return design_.ranks->largest(all_finite(move) ? max_abs(reaches) : infinity);
}

void Likelihood::scores(ConstSpan theta, Span all) {
  pass(0, height_, 1, [&](Worker& worker) {
    worker.point.begin(design_, theta);
    while (worker.next()) {
      const Block& block = worker.block;
      worker.point.scores(block, worker.changes.data());
      for (std::size_t i = 0; i < block.rows().size(); ++i) {
        for (std::size_t k = 0; k < outputs_; ++k) {
          all[(block.rows().begin + i) * outputs_ + k] = worker.changes[k * block.stride() + i];
        }
      }
    }
  });
}

}  // namespace thalweg::glm
