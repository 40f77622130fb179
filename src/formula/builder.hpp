#pragma once
#include <cstddef>

#include <string>
#include <string_view>
#include <vector>

#include "formula/parsed.hpp"

namespace thalweg::formula {

/// Turns the pieces that the grammar finds into a graph, on a stack, and words the errors. Each `token` is
/// a view into the parsed text.
class Builder {
 public:
  Builder(Parsed& parsed, std::size_t side_count) : parsed_(parsed), side_count_(side_count) {}

  void number(std::string_view token);
  void name(std::string_view token);
  void quoted_name(std::string_view token);
  void superscript(std::string_view token);
  /// Replaces its operands on the stack by the result.
  void operate(Operation operation);
  void begin_call(std::string_view token);
  void end_call(std::string_view token);
  void open_bracket(std::string_view token) { brackets_.push_back(token); }
  void close_bracket(std::string_view /*token*/) { brackets_.pop_back(); }
  void descend(std::string_view token);
  void ascend(std::string_view /*token*/) { --depth_; }
  void equals(std::string_view token);
  void end_side(std::string_view token);

  // The token is what stands there instead: one character, or nothing at the end.
  [[noreturn]] void missing_operand(std::string_view token) const;
  [[noreturn]] void missing_operator(std::string_view token) const;
  [[noreturn]] void missing_times(std::string_view token) const;

  std::vector<Side> finish();

 private:
  struct Call {
    std::string_view name;
    Operation operation;
    std::size_t first_argument;
  };

  Id pop();
  void variable(std::string_view name, std::string_view token);
  Extent extent_of(std::string_view token) const;
  std::string_view text_before(std::string_view token) const;
  std::string with_times_at(std::size_t offset) const;
  [[noreturn]] void unknown_function(std::string_view token) const;
  [[noreturn]] void stray(std::string_view token) const;
  [[noreturn]] void fail(std::string cause, std::string_view token) const;

  Parsed& parsed_;
  std::size_t side_count_;
  std::vector<Id> stack_;
  std::vector<Call> calls_;
  std::vector<std::string_view> brackets_;
  std::size_t depth_ = 0;
  std::string_view last_name_;

  Side side_;
  std::vector<Side> sides_;
};

}  // namespace thalweg::formula
