#pragma once
#include <optional>
#include <string>

#include <thalweg/models/design.hpp>
#include <thalweg/models/saved_model.hpp>
#include <thalweg/network/train.hpp>
#include <thalweg/plot/figure.hpp>

// Networks on tables.
namespace thalweg {

class NetworkModel final : public Model {
 public:
  /// Throws an Error unless the network fits the columns and the classes.
  NetworkModel(Coding coding, Network network);

  const Network& network() const { return network_; }
  const Coding& coding() const override { return coding_; }
  void predict(const DesignRows& inputs, Matrix& out) const override;
  std::string saved() const override;

 private:
  Coding coding_;
  Network network_;
};

/// The rows of a table for a network: dense, and coded as the saved model `resume` has them, if one is named.
struct NetworkProblem {
  TableDesign design;
  std::optional<Network> start;
};

NetworkProblem read_network_problem(const std::string& path, DesignOptions options,
                                    const std::optional<std::string>& resume = {});

/// Takes the classes, the start and any validation rows from the problem, and brings its counts of rows up to
/// date with those that were held out.
NetworkFit train_network(NetworkProblem& problem, NetworkOptions options = {});

/// The training and validation losses against the epoch, with a mark on the weights that were kept.
plot::Figure training_figure(const std::string& title, const NetworkFit& fit);

}  // namespace thalweg
