#pragma once
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/ranks.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg::cli {

/// What the user typed, by the name of the option. A value of the wrong form throws an Error that names it.
class Arguments {
 public:
  void add(const std::string& name, std::string value) { values_[name].push_back(std::move(value)); }
  void replace(const std::string& name, std::string value) { values_[name] = {std::move(value)}; }
  void give_standard_output_to(const std::string& name) {
    replace(name, "-");
    standard_output_taken_ = true;
  }
  void set_ranks(const Ranks& ranks) { ranks_ = &ranks; }

  /// One process, unless `--mpi` was given.
  const Ranks& ranks() const { return *ranks_; }

  /// Whether a file goes there, so that words for people must not.
  bool standard_output_taken() const { return standard_output_taken_; }

  bool has(std::string_view name) const { return values_.contains(name); }
  /// Each value of a repeated option.
  std::vector<std::string> all(std::string_view name) const;
  std::optional<std::string> text(std::string_view name) const;
  std::optional<double> number(std::string_view name) const;
  /// A whole number of at least `least`.
  std::optional<std::size_t> count(std::string_view name, std::size_t least = 0) const;
  /// The items of `a,b,c`, from every use of the option. A comma in back-quotes or brackets does not split.
  std::vector<std::string> list(std::string_view name) const;
  Vector numbers(std::string_view name) const;

  /// Throws if one of these options was given: "--rate does not apply {when}."
  void refuse(const std::vector<std::string_view>& names, std::string_view when) const;

 private:
  std::map<std::string, std::vector<std::string>, std::less<>> values_;
  const Ranks* ranks_ = &one_process;
  bool standard_output_taken_ = false;
};

/// A finite number, or a formula of constants such as `pi/2`. The option is named in the Error.
double number_from(std::string_view text, std::string_view option);

/// Without the spaces, and then the back-quotes, around it.
std::string unquoted(std::string_view text);

}  // namespace thalweg::cli
