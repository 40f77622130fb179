#include "network/batch_pass.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include <thalweg/kernels/matrix_product.hpp>

namespace thalweg {
namespace {

constexpr std::size_t least_rows_of_a_part = 32;
constexpr std::size_t dense_block = 256;
// Each block of sparse rows costs a pass over all weights of the first layer.
constexpr std::size_t sparse_block = 4096;

template <class T>
T* room(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) buffer.resize(size);
  return buffer.data();
}

template <class T>
void add(T* to, const T* values, std::size_t size, T factor = 1) {
  for (std::size_t i = 0; i < size; ++i) to[i] += factor * values[i];
}

// Calls `visit(input, value)` for each entry of the row, and then for the 1 that multiplies the biases.
template <class Visit>
void for_each_input(const SparseView& inputs, std::size_t row, const Visit& visit) {
  for (std::int64_t at = inputs.starts[row]; at < inputs.starts[row + 1]; ++at)
    visit(static_cast<std::size_t>(inputs.indices[at]), inputs.values[at]);
  visit(inputs.columns, 1.0);
}

// The input after the last column is that 1.
template <class T, class Stored>
void gather_dense(T* out, MatrixView<const Stored> inputs, RowList rows, Range wanted) {
  const std::size_t stored = std::min(wanted.end, inputs.columns) - wanted.begin,
                    stride = inputs.column_stride;
  const auto source = [&](std::size_t i) {
    return inputs.data + rows[i] * inputs.row_stride + wanted.begin * stride;
  };
  for (std::size_t i = 0; i < rows.size(); ++i, out += wanted.size()) {
    const Stored *values = source(i), *soon = source(std::min(i + 4, rows.size() - 1));
    if (stride == 1) {
      for (std::size_t j = 0; j < std::min<std::size_t>(stored, 128); j += line_bytes / sizeof(Stored))
        hwy::Prefetch(soon + j);
      std::copy_n(values, stored, out);
    } else {
      for (std::size_t j = 0; j < stored; ++j) out[j] = static_cast<T>(values[j * stride]);
    }
    if (stored < wanted.size()) out[stored] = 1;
  }
}

bool first_layer_dominates(const Shape& shape) { return 2 * shape.offset(1) > shape.parameter_count(); }

}  // namespace

template <class T>
BatchPass<T>::BatchPass(const Shape& shape, Rows inputs, std::size_t batch)
    : shape_(shape),
      inputs_(inputs),
      sharers_(std::clamp<std::size_t>(batch / least_rows_of_a_part, 1,
                                       part_count(batch * shape.parameter_count() / 2))) {
  // Sparse rows touch too little of the first layer to pay for a second copy of its gradient.
  if (std::holds_alternative<SparseView>(inputs) && first_layer_dominates(shape)) sharers_ = 1;
  by_inputs_ = sharers_ > 1 && shape.inputs() >= 2 * batch && first_layer_dominates(shape);
  for (std::size_t i = 0; i < thread_count(); ++i) workers_.push_back({Layers<T>(shape)});
}

template <class T>
MatrixView<const T> BatchPass<T>::gather(RowList rows, Range inputs, Worker& worker) const {
  T* gathered = room(worker.inputs, rows.size() * inputs.size());
  if (const auto* doubles = std::get_if<MatrixView<const double>>(&inputs_))
    gather_dense(gathered, *doubles, rows, inputs);
  else
    gather_dense(gathered, std::get<MatrixView<const float>>(inputs_), rows, inputs);
  return {gathered, inputs.size(), rows.size(), 1, inputs.size()};
}

template <class T>
MatrixView<T> BatchPass<T>::forward(std::span<const T> x, RowList rows, Worker& worker) const {
  const auto* sparse = std::get_if<SparseView>(&inputs_);
  if (sparse == nullptr) return worker.layers.forward(x, gather(rows, {0, shape_.inputs() + 1}, worker));
  const MatrixView<T> sums = worker.layers.first_sums(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    worker.inputs.assign(sums.rows, 0);
    for_each_input(*sparse, rows[i], [&](std::size_t input, double value) {
      add(worker.inputs.data(), &x[input * sums.rows], sums.rows, static_cast<T>(value));
    });
    for (std::size_t unit = 0; unit < sums.rows; ++unit) sums(unit, i) = worker.inputs[unit];
  }
  return worker.layers.forward_above(x);
}

template <class T>
void BatchPass<T>::backward(MatrixView<const T> slopes, RowList rows, std::span<T> gradient,
                            Worker& worker) const {
  const auto* sparse = std::get_if<SparseView>(&inputs_);
  if (sparse == nullptr) return worker.layers.backward(slopes, gradient);
  const MatrixView<const T> first = worker.layers.backward_above(slopes, gradient);
  std::fill_n(gradient.begin(), shape_.offset(1), T{0});
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t unit = 0; unit < first.rows; ++unit) worker.inputs[unit] = first(unit, i);
    for_each_input(*sparse, rows[i], [&](std::size_t input, double value) {
      add(&gradient[input * first.rows], worker.inputs.data(), first.rows, static_cast<T>(value));
    });
  }
}

template <class T>
double BatchPass<T>::differentiate(std::span<const T> x, RowList rows, Loss loss, std::span<T> gradient,
                                   std::size_t part) {
  if (by_inputs_) return by_inputs(x, rows, loss, gradient);
  Worker& worker = workers_[part];
  const std::size_t most = std::holds_alternative<SparseView>(inputs_) ? sparse_block : dense_block;
  double total = 0;
  for (std::size_t first = 0; first < rows.size(); first += most) {
    const RowList block = rows.subspan(first, std::min(most, rows.size() - first));
    const MatrixView<T> outputs = forward(x, block, worker);
    total += loss(outputs, block);
    backward(outputs, block, first == 0 ? gradient : std::span(room(worker.gradient, x.size()), x.size()),
             worker);
    if (first > 0) add(gradient.data(), worker.gradient.data(), x.size());
  }
  return total;
}

template <class T>
void BatchPass<T>::pass_above(std::span<const T> x, RowList rows, Range own, Loss loss, Worker& worker) {
  const MatrixView<T> sums = worker.layers.first_sums(own.size());
  std::fill_n(sums.data, sums.rows * sums.columns, T{0});
  for (std::size_t part = 0; part < sharers_; ++part) {
    for (std::size_t unit = 0; unit < sums.rows; ++unit) {
      add(sums.data + unit * own.size(), workers_[part].partial_sums.data() + unit * rows.size() + own.begin,
          own.size());
    }
  }
  const MatrixView<T> outputs = worker.layers.forward_above(x);
  worker.loss = loss(outputs, rows.subspan(own.begin, own.size()));
  const auto slopes = worker.layers.backward_above(outputs, {room(worker.gradient, x.size()), x.size()});
  for (std::size_t unit = 0; unit < slopes.rows; ++unit) {
    std::copy_n(slopes.data + unit * own.size(), own.size(),
                first_slopes_.data() + unit * rows.size() + own.begin);
  }
}

// Threads that share out rows each read every weight and write every slope, which then cross between their
// caches in each step. Here each keeps to the first-layer weights of its own inputs, and only sums cross.
template <class T>
double BatchPass<T>::by_inputs(std::span<const T> x, RowList rows, Loss loss, std::span<T> gradient) {
  const std::size_t units = shape_.widths[1], count = rows.size();
  const auto inputs_of = [&](std::size_t part) { return part_of(shape_.inputs() + 1, sharers_, part, 4); };
  const MatrixView<const T> slopes{room(first_slopes_, units * count), units, count};
  parallel_for(sharers_, [&](std::size_t part) {
    const Range own = inputs_of(part);
    product(MatrixView<T>{room(workers_[part].partial_sums, units * count), units, count},
            shape_.layer(x, 0).middle_rows(own.begin, own.size()).transposed(),
            gather(rows, own, workers_[part]));
  });
  const std::size_t row_parts = std::min(sharers_, (count + 15) / 16);
  parallel_for(row_parts, [&](std::size_t part) {
    pass_above(x, rows, part_of(count, row_parts, part, 16), loss, workers_[part]);
  });
  parallel_for(sharers_, [&](std::size_t part) {
    const Range own = inputs_of(part);
    product(shape_.layer(gradient, 0).middle_rows(own.begin, own.size()),
            MatrixView<const T>{workers_[part].inputs.data(), own.size(), count, 1, own.size()},
            slopes.transposed());
    const Range above = part_of(x.size() - shape_.offset(1), sharers_, part, 16);
    const std::size_t first = shape_.offset(1) + above.begin;
    std::fill_n(gradient.data() + first, above.size(), T{0});
    for (std::size_t i = 0; i < row_parts; ++i)
      add(gradient.data() + first, workers_[i].gradient.data() + first, above.size());
  });
  double total = 0;
  for (std::size_t i = 0; i < row_parts; ++i) total += workers_[i].loss;
  return total;
}

template <class T>
Matrix BatchPass<T>::outputs(std::span<const T> x, RowList rows) {
  Matrix all(rows.size(), shape_.outputs());
  parallel_for(sharers_, [&](std::size_t part) {
    const Range own = part_of(rows.size(), sharers_, part, 16);
    for (std::size_t first = own.begin; first < own.end; first += dense_block) {
      const auto block =
          forward(x, rows.subspan(first, std::min(dense_block, own.end - first)), workers_[part]);
      for (std::size_t i = 0; i < block.columns; ++i) {
        for (std::size_t k = 0; k < block.rows; ++k) all(first + i, k) = block(k, i);
      }
    }
  });
  return all;
}

template class BatchPass<float>;
template class BatchPass<double>;

}  // namespace thalweg
