#include <thalweg/io/matrix_market.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/number.hpp>

#include "base/huge_pages.hpp"
#include "io/matrix_market/assembly.hpp"

namespace thalweg {
namespace matrix_market {
namespace {

// An array lists its columns in turn, each from its first stored row. `before` entries went to other ranks.
void number_array(Batches& batches, const Header& header, std::size_t before) {
  const auto top = [&](std::size_t column) -> std::size_t {
    if (header.symmetry == Header::Symmetry::general) return 0;
    return header.symmetry == Header::Symmetry::skew ? column + 1 : column;
  };
  std::size_t column = 0, row = top(0) + before;
  for (auto& batch : batches) {
    for (Entry& entry : batch) {
      while (row >= header.rows) row += top(++column) - header.rows;
      entry.row = static_cast<std::int32_t>(row++);
      entry.column = static_cast<std::int32_t>(column);
    }
  }
}

void mirror(Batches& batches, const InputFile& file, const Header& header, const Ranks& ranks) {
  const double sign = header.symmetry == Header::Symmetry::skew ? -1 : 1;
  bool above = false, below = false;
  const std::size_t stored = batches.size();
  batches.resize(2 * stored);
  for (std::size_t k = 0; k < stored; ++k) {
    reserve_large(batches[stored + k], batches[k].size());
    for (const auto [row, column, value] : batches[k]) {
      above = above || row < column;
      below = below || row > column;
      if (row != column) batches[stored + k].push_back({column, row, sign * value});
    }
  }
  if (ranks.any(above) && ranks.any(below)) {
    fail_at(
        file, 0,
        "The banner declares a symmetry, so only one triangle may be listed, but there are entries on both "
        "sides of the diagonal. If the file lists the whole matrix, make the banner's last word 'general'.");
  }
}

// This rank's entries, mirror images included. Sets the rows of a plain column.
Batches read_entries(const InputFile& file, Header& header, const Ranks& ranks) {
  Batches batches = parse_entries(file, header, ranks);
  Vector counts(ranks.count());
  for (const auto& batch : batches) counts[ranks.index()] += static_cast<double>(batch.size());
  ranks.sum(counts);
  std::size_t before = 0, total = 0;
  for (std::size_t rank = 0; rank < counts.size(); ++rank) {
    if (rank == ranks.index()) before = total;
    total += static_cast<std::size_t>(counts[rank]);
  }
  if (header.form == Header::Form::plain_column) {
    if (total == 0 || total > INT32_MAX)
      fail_at(file, header.body, fmt::format("The file holds {}.", counted(total, "number")));
    header.rows = total;
  } else if (total != header.entries) {
    fail_at(file, header.size_line,
            fmt::format("The header claims {}, but the file holds {}.{}",
                        counted(header.entries, "entry", "entries"), counted(total, "entry", "entries"),
                        total < header.entries ? " It may be cut off." : ""));
  }
  if (header.form != Header::Form::coordinate) number_array(batches, header, before);
  if (header.symmetry != Header::Symmetry::general) mirror(batches, file, header, ranks);
  return batches;
}

Header matrix_header(const InputFile& file) {
  const Header header = read_header(file);
  if (header.form == Header::Form::plain_column) {
    fail_at(file, 0,
            "This is not a Matrix Market file, which begins with a line such as "
            "'%%MatrixMarket matrix coordinate real general'.");
  }
  return header;
}

MatrixFile read_matrix(const InputFile& file, Header header, const Ranks& ranks) {
  Batches batches = read_entries(file, header, ranks);
  deliver(batches, header.rows, ranks);
  const Range own = part_of(header.rows, ranks.count(), ranks.index());
  if (header.form == Header::Form::array)
    return {header.rows, header.columns, dense_rows(batches, own, header.columns)};
  return {header.rows, header.columns, sparse_rows(std::move(batches), own, header.columns)};
}

// The size over all ranks, and this rank's values.
std::pair<std::size_t, Vector> read_vector(const InputFile& file, const Ranks& ranks) {
  Header header = read_header(file);
  if (header.rows > 1 && header.columns > 1) {
    fail_at(file, header.size_line,
            fmt::format("Expected one column, but this matrix is {} by {}.", header.rows, header.columns));
  }
  Batches batches = read_entries(file, header, ranks);
  const std::size_t size = std::max(header.rows, header.columns);
  for (auto& batch : batches)
    for (Entry& entry : batch) entry.row += std::exchange(entry.column, 0);
  deliver(batches, size, ranks);
  const Range own = part_of(size, ranks.count(), ranks.index());
  Vector values(own.size());
  for (const auto& batch : batches)
    for (const Entry& entry : batch) values[entry.row - own.begin] += entry.value;
  return {size, std::move(values)};
}

}  // namespace
}  // namespace matrix_market

MatrixFile read_matrix_market(const std::string& path, const std::string& encoding, const Ranks& ranks) {
  const InputFile file(path, encoding);
  return matrix_market::read_matrix(file, matrix_market::matrix_header(file), ranks);
}

Vector read_column(const std::string& path, const std::string& encoding) {
  return matrix_market::read_vector(InputFile(path, encoding), one_process).second;
}

LinearSystem read_linear_system(const std::string& a_path, const std::string& b_path,
                                const std::string& encoding, const Ranks& ranks) {
  if (a_path == "-" && b_path == "-") throw Error("Only one of A and b can come from standard input.");
  const InputFile a_file(a_path, encoding);
  const matrix_market::Header header = matrix_market::matrix_header(a_file);
  const InputFile b_file(b_path, encoding);
  auto [size, b] = matrix_market::read_vector(b_file, ranks);
  if (size != header.rows) {
    throw Error(fmt::format("The sizes do not match: b has {} values, but A ({}) has {} rows and {} columns.",
                            size, a_file.name(), header.rows, header.columns),
                {.file = b_file.name()});
  }
  return {matrix_market::read_matrix(a_file, header, ranks), std::move(b)};
}

void write_column(OutputFile& file, ConstSpan values) {
  file.write(fmt::format("%%MatrixMarket matrix array real general\n{} 1\n", values.size()));
  std::string line;
  for (const double value : values) {
    line.clear();
    append_number(line, value);
    file.write(line += '\n');
  }
}

}  // namespace thalweg
