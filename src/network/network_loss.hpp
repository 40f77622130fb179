#pragma once
#include <optional>
#include <vector>

#include <thalweg/descent/minibatch.hpp>
#include <thalweg/network/train.hpp>

#include "network/batch_pass.hpp"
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
  std::size_t parts() const override { return pass_.parts(); }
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

  Score score(std::span<const float> x, const Examples& examples);
  double penalty(std::span<const float> x) const;
  float loss_of(MatrixView<float> outputs, std::size_t column, const Examples& examples, std::size_t row,
                float factor) const;

  const Network& network_;
  const Examples& training_;
  const Examples& validation_;
  double l2_;
  double loss_unit_ = 1;
  BatchPass<float> pass_;
  std::vector<Score> scores_;  ///< One for each thread.
};

}  // namespace thalweg
