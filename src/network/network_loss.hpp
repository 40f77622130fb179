#pragma once
#include <optional>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/descent/minibatch.hpp>
#include <thalweg/network/train.hpp>

#include "network/examples.hpp"

namespace thalweg {

/// Fewer held-out rows than this give a validation loss that one or two of them can sway.
inline constexpr std::size_t steady_validation_rows = 300;

/// The loss of a network on scaled examples. It borrows them, and the form of the network.
class NetworkLoss final : public BatchLoss<float> {
 public:
  /// `validation` may have no rows.
  NetworkLoss(const Network& network, const Examples& training, const Examples& validation, double l2,
              std::size_t batch);

  std::size_t rows() const override { return training_.size(); }
  std::size_t parts() const override { return by_inputs_ ? 1 : parts_; }
  double sum(std::span<const float> x, RowList rows, double factor, std::span<float> gradient,
             std::size_t part) override;
  double loss(std::span<const float> x) override { return score(x, training_).loss + penalty(x); }
  std::optional<double> validation_loss(std::span<const float> x) override;
  /// The Brier score, for a classifier with few held-out rows.
  std::optional<double> validation_score(std::span<const float> x) override;
  double loss_unit() const override { return loss_unit_; }

  /// In the user's units.
  NetworkMetrics metrics(std::span<const float> x, const Examples& examples);
  /// The scaled loss of the best answer that ignores the inputs.
  double loss_of_a_constant(const Examples& examples) const;

 private:
  struct Score {
    double loss = 0;
    double accuracy = 0;
  };
  struct alignas(64) Worker {
    Layers<float> layers;
    std::vector<float> inputs;
    std::vector<float> partial_sums;  ///< Of the first layer, over this worker's inputs.
    std::vector<float> gradient;      ///< Of the other layers, over this worker's rows.
    Score sum;
  };

  double sum_by_rows(std::span<const float> x, RowList rows, float factor, std::span<float> gradient,
                     Worker& worker);
  double sum_by_inputs(std::span<const float> x, RowList rows, float factor, std::span<float> gradient);
  void pass_above(std::span<const float> x, RowList rows, Range own, float factor, Worker& worker);
  MatrixView<const float> gather(RowList rows, Range inputs, Worker& worker) const;
  double differentiate_outputs(MatrixView<float> outputs, RowList rows, float factor) const;
  Score score(std::span<const float> x, const Examples& examples);
  double penalty(std::span<const float> x) const;
  float loss_of(MatrixView<float> outputs, std::size_t column, const Examples& examples, std::size_t row,
                float factor) const;

  const Network& network_;
  const Examples& training_;
  const Examples& validation_;
  double l2_;
  double loss_unit_ = 1;
  std::size_t parts_;
  bool by_inputs_;
  std::vector<Worker> workers_;
  std::vector<float> first_slopes_;
};

}  // namespace thalweg
