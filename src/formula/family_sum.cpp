#include "formula/family_sum.hpp"

#include <algorithm>
#include <utility>

#include <thalweg/kernels/vector_ops.hpp>

#include "formula/derivatives.hpp"
#include "formula/workspace.hpp"

namespace thalweg::formula {
namespace {

bool has_stride(std::span<const std::uint32_t> places, std::uint32_t stride) {
  return std::ranges::adjacent_find(places, [&](auto a, auto b) { return b != a + stride; }) == places.end();
}

}  // namespace

FamilySum::FamilySum(Family family) : family_(std::move(family)), ones_(family_.terms, 1) {
  for (const auto& [input, places] : family_.variables) {
    point_.push_back(input);
    strides_.push_back(has_stride(places, 0) ? Stride::none
                                             : (has_stride(places, 1) ? Stride::one : Stride::other));
  }
  shared_.resize(2 * point_.size());
  gathered_ =
      Matrix(2 * static_cast<std::size_t>(std::ranges::count(strides_, Stride::other)), family_.terms);
  outputs_ = Matrix(2 * point_.size() + 2, family_.terms);
  value_and_slopes_ = joined({family_.root}, gradient_of(family_.graph, family_.root, point_));
  for_value_ = compile({point_}, {&family_.root, 1});
  for_gradient_ = compile({point_}, value_and_slopes_);
}

double FamilySum::value(ConstSpan x) {
  run(*for_value_, {x}, outputs_, 1);
  return total(0);
}

double FamilySum::differentiate(ConstSpan x) {
  run(*for_gradient_, {x}, outputs_, value_and_slopes_.size());
  return total(0);
}

void FamilySum::prepare(ConstSpan x) {
  if (!for_product_) differentiate_again();
  if (costly_.rows() > 0) run(*for_costly_, {x}, costly_, costly_.rows());
}

FamilySum::Along FamilySum::differentiate_along(ConstSpan x, ConstSpan v) {
  for (std::size_t k = 0; k < costly_.rows(); ++k) for_product_->set_column(k, costly_.row(k).data());
  run(*for_product_, {x, v}, outputs_, outputs_.rows(), costly_.rows());
  return {total(0), total(outputs_.rows() - 1)};
}

void FamilySum::differentiate_again() {
  Graph& graph = family_.graph;
  const std::vector<Id> direction = graph.inputs(point_.size());
  std::vector<Id> rates = rates_of(graph, value_and_slopes_, point_, direction);
  std::ranges::rotate(rates, rates.begin() + 1);
  // A rate is linear in the direction, so no function takes the direction as its argument.
  std::vector<Id> costly;
  for (Id id = 0; id < graph.size(); ++id) {
    if (graph[id].operation >= Operation::exp || graph[id].operation == Operation::power)
      costly.push_back(id);
  }
  costly_ = Matrix(costly.size(), family_.terms);
  for_costly_ = compile({point_}, costly);
  for (const Id id : costly) graph.cut_off(id);
  for_product_ = compile({point_, direction}, joined(value_and_slopes_, rates), costly);
}

// The columns are those given, then the numbers, then the variables of each point.
BatchProgram FamilySum::compile(std::initializer_list<std::span<const Id>> points,
                                std::span<const Id> outputs, std::vector<Id> columns) const {
  std::vector<Id> scalars;
  for (const Family::Number& number : family_.numbers) columns.push_back(number.input);
  for (const std::span<const Id> point : points) {
    for (std::size_t k = 0; k < point.size(); ++k)
      (strides_[k] == Stride::none ? scalars : columns).push_back(point[k]);
  }
  return {family_.graph, scalars, columns, outputs};
}

void FamilySum::run(BatchProgram& program, std::initializer_list<ConstSpan> points, Matrix& outputs,
                    std::size_t count, std::size_t columns) {
  std::size_t scalars = 0, gathered = 0;
  for (const Family::Number& number : family_.numbers) program.set_column(columns++, number.values.data());
  for (const ConstSpan point : points) {
    for (std::size_t k = 0; k < strides_.size(); ++k) {
      const std::span<const std::uint32_t> places = family_.variables[k].places;
      if (strides_[k] == Stride::none) {
        shared_[scalars++] = point[places[0]];
      } else if (strides_[k] == Stride::one) {
        program.set_column(columns++, &point[places[0]]);
      } else {
        const Span column = gathered_.row(gathered++);
        for (std::size_t term = 0; term < column.size(); ++term) column[term] = point[places[term]];
        program.set_column(columns++, column.data());
      }
    }
  }
  program.set_scalars(ConstSpan(shared_).first(scalars));
  for (std::size_t k = 0; k < count; ++k) program.set_output(k, outputs.row(k).data());
  program.run(family_.terms);
}

// By the chain rule, in which zero times infinity is zero.
void FamilySum::spread(std::size_t first_output, double weight, Span sum) const {
  if (weight == 0) return;
  for (std::size_t k = 0; k < strides_.size(); ++k) {
    const std::span<const std::uint32_t> places = family_.variables[k].places;
    const ConstSpan parts = outputs_.row(first_output + k);
    if (!std::isfinite(weight)) {
      for (std::size_t term = 0; term < parts.size(); ++term)
        sum[places[term]] += compute(Operation::chain, weight, parts[term]);
    } else if (strides_[k] == Stride::none) {
      sum[places[0]] += weight * total(first_output + k);
    } else if (strides_[k] == Stride::one) {
      add_scaled(sum.subspan(places[0], parts.size()), weight, parts);
    } else {
      for (std::size_t term = 0; term < parts.size(); ++term) sum[places[term]] += weight * parts[term];
    }
  }
}

double FamilySum::total(std::size_t output) const { return dot(outputs_.row(output), ones_); }

}  // namespace thalweg::formula
