#pragma once
#include <cstddef>
#include <string>
#include <variant>

#include <thalweg/base/matrix.hpp>
#include <thalweg/base/ranks.hpp>
#include <thalweg/io/output_file.hpp>

// Matrix Market files in all their real forms, by the rules of docs/least-squares.md. The path `-` is
// standard input. With several ranks, each reads its own range of bytes and ends up with its `part_of` the
// rows. Bad input throws an Error with the file and the line.
namespace thalweg {

struct MatrixFile {
  std::size_t rows = 0;  ///< Over all ranks.
  std::size_t columns = 0;
  /// Sparse for the coordinate form, with each row's entries in the file's order; repeated ones add up.
  std::variant<SparseMatrix, Matrix> own_rows;
};

MatrixFile read_matrix_market(const std::string& path, const std::string& encoding = {},
                              const Ranks& ranks = one_process);

/// A matrix of one column or one row, or plain text with a number on each line.
Vector read_column(const std::string& path, const std::string& encoding = {});

struct LinearSystem {
  MatrixFile a;
  Vector b;  ///< For this rank's rows.
};

/// Reads b as `read_column` does, and checks its size before it spends any time on A.
LinearSystem read_linear_system(const std::string& a_path, const std::string& b_path,
                                const std::string& encoding = {}, const Ranks& ranks = one_process);

/// In the array form, with numbers that read back exactly. The caller commits the file.
void write_column(OutputFile& file, ConstSpan values);

}  // namespace thalweg
