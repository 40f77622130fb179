#pragma once
#include <variant>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/network/layers.hpp>

#include "descent/batches.hpp"
#include "kernels/cache_line.hpp"

namespace thalweg {

/// Takes any list of rows through a network and back, whatever the loss. T is float or double.
template <class T>
class BatchPass {
 public:
  using Rows = std::variant<MatrixView<const double>, MatrixView<const float>, SparseView>;
  /// Returns the loss of the rows, which are the columns of `outputs`, and replaces each output by the
  /// derivative by it. It is called from several threads.
  using Loss = FunctionRef<double(MatrixView<T> outputs, RowList rows)>;

  /// Borrows the shape and the inputs. `batch` is the usual number of rows, which settles how threads share
  /// the work.
  BatchPass(const Shape& shape, Rows inputs, std::size_t batch);

  /// Into how many parts the caller should cut a batch, to run them side by side.
  std::size_t parts() const { return by_inputs_ ? 1 : sharers_; }
  /// Returns the loss of one part, and overwrites its gradient.
  double differentiate(std::span<const T> x, RowList rows, Loss loss, std::span<T> gradient,
                       std::size_t part);

  /// A row of outputs for each of these rows.
  Matrix outputs(std::span<const T> x, RowList rows);
  /// The scratch space of a thread, for a caller whose inputs need no gathering.
  Layers<T>& layers(std::size_t thread) { return workers_[thread].layers; }

 private:
  struct alignas(line_bytes) Worker {
    Layers<T> layers;
    std::vector<T> inputs;        ///< Gathered or, for sparse ones, a value for each first unit.
    std::vector<T> partial_sums;  ///< Of the first layer, over this worker's inputs.
    std::vector<T> gradient;      ///< Of a block of rows.
    double loss = 0;
  };

  MatrixView<const T> gather(RowList rows, Range inputs, Worker& worker) const;
  MatrixView<T> forward(std::span<const T> x, RowList rows, Worker& worker) const;
  void backward(MatrixView<const T> slopes, RowList rows, std::span<T> gradient, Worker& worker) const;
  double by_inputs(std::span<const T> x, RowList rows, Loss loss, std::span<T> gradient);
  void pass_above(std::span<const T> x, RowList rows, Range own, Loss loss, Worker& worker);

  const Shape& shape_;
  Rows inputs_;
  std::size_t sharers_;  ///< The threads that work on a batch.
  bool by_inputs_;
  std::vector<Worker> workers_;
  std::vector<T> first_slopes_;
};

}  // namespace thalweg
