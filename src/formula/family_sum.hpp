#pragma once
#include <initializer_list>
#include <optional>

#include <thalweg/base/matrix.hpp>

#include "formula/families.hpp"
#include "formula/program.hpp"

namespace thalweg::formula {

/// The total of a family and its derivatives, from a batch that has a row for each term.
class FamilySum {
 public:
  struct Along {
    double value = 0;
    double rate = 0;
  };

  explicit FamilySum(Family family);

  double value(ConstSpan x);
  /// Returns the value, and keeps the gradient.
  double differentiate(ConstSpan x);
  /// Works out the costly functions at x, once for all the directions that follow.
  void prepare(ConstSpan x);
  /// Keeps the gradient and the Hessian times v, at the point that was prepared.
  Along differentiate_along(ConstSpan x, ConstSpan v);

  /// Each adds a multiple of what was kept.
  void add_gradient(double weight, Span sum) const { spread(1, weight, sum); }
  void add_product(double weight, Span sum) const { spread(1 + strides_.size(), weight, sum); }

 private:
  /// How the place of a variable changes from term to term.
  enum class Stride { none, one, other };

  void differentiate_again();
  BatchProgram compile(std::initializer_list<std::span<const Id>> points, std::span<const Id> outputs,
                       std::vector<Id> columns = {}) const;
  void run(BatchProgram& program, std::initializer_list<ConstSpan> points, Matrix& outputs, std::size_t count,
           std::size_t columns = 0);
  void spread(std::size_t first_output, double weight, Span sum) const;
  double total(std::size_t output) const;

  Family family_;
  std::vector<Stride> strides_;
  std::vector<Id> point_;
  std::vector<Id> value_and_slopes_;
  std::optional<BatchProgram> for_value_, for_gradient_, for_costly_, for_product_;
  Vector shared_;    ///< The variables that all terms share.
  Matrix gathered_;  ///< Those whose places are in no order.
  Matrix outputs_;   ///< The terms, their slopes, the rates of their slopes, and their own rates.
  Matrix costly_;
  Vector ones_;
};

}  // namespace thalweg::formula
