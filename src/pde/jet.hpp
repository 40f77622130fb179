#pragma once
#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include <thalweg/pde/problem.hpp>

// A jet is a value with some of its partial derivatives, each in a channel of its own.
namespace thalweg::pde {

/// Points go through the network in blocks of this many, with vector instructions along the block.
inline constexpr std::size_t block_points = 64;

/// How often a derivative is taken by each coordinate.
using Orders = std::array<int, most_coordinates>;

inline int total(const Orders& orders) { return orders[0] + orders[1] + orders[2] + orders[3]; }

/// factor * (a channel of the left jet) * (a channel of the right one)
struct JetTerm {
  std::size_t left = 0;
  std::size_t right = 0;
  double factor = 1;
};

using JetSum = std::vector<JetTerm>;

/// The channels that some derivatives need, and the rules of calculus as a sum of terms for each channel.
struct JetBasis {
  explicit JetBasis(std::span<const Orders> wanted);

  std::size_t size() const { return channels.size(); }
  std::size_t channel_of(const Orders& orders) const;

  std::vector<Orders> channels;  ///< The value first, and each derivative after all the lower ones.
  std::vector<JetSum> product;   ///< Of left * right, by Leibniz's rule.
  std::vector<JetSum> chain;     ///< Of f(right), where left is f′(right). Empty for the value.
  std::vector<JetSum> adjoint;   ///< The slope by y, where left is the slope by y * right.
};

}  // namespace thalweg::pde
