#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/ranks.hpp>
#include <thalweg/io/input_file.hpp>

#include "io/text_faults.hpp"

namespace thalweg::tables {

/// The bytes of a table: a file, or a batch in memory.
class Source {
 public:
  explicit Source(const InputFile& file) : name_(file.name()), file_(&file) {}
  Source(std::string name, std::string_view text) : name_(std::move(name)), text_(text) {}

  const std::string& name() const { return name_; }
  std::size_t size() const { return file_ ? file_->size() : text_.size(); }
  /// The bytes, which may be kept in `buffer`.
  std::string_view bytes(Range range, std::string& buffer) const;
  /// The same, with a line end added if the last line has none.
  std::string_view lines(Range range, std::string& buffer) const;

 private:
  std::string name_;
  const InputFile* file_ = nullptr;
  std::string_view text_;
};

/// Whole rows that one thread reads at once.
struct Chunk {
  Range bytes;
  std::size_t line = 0;   ///< The number of its first line.
  std::size_t lines = 0;  ///< At least as many as it has rows.
};

/// Cuts a range of rows into chunks, and returns those of this rank. Without a separator, quotes mean
/// nothing.
std::vector<Chunk> plan_chunks(const Source& source, Range bytes, std::size_t first_line,
                               std::optional<char> separator, std::size_t columns, const Ranks& ranks);

/// A parallel loop that throws the Error of its lowest index: the first in the file.
void parallel_for_in_file_order(std::size_t count, FunctionRef<void(std::size_t)> body);

/// Runs of chunks, a few for each thread.
std::vector<std::span<const Chunk>> share_out(std::span<const Chunk> chunks, std::size_t most = SIZE_MAX);

}  // namespace thalweg::tables
