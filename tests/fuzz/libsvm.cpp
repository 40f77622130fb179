#include <algorithm>
#include <cmath>

#include <thalweg/io/number.hpp>
#include <thalweg/models/design.hpp>

#include "fuzz.hpp"

namespace thalweg::fuzz {
namespace {

std::string written(const Table& table) {
  const SparseMatrix& matrix = *table.sparse;
  std::string text;
  for (std::size_t row = 0; row < table.rows; ++row) {
    text += number_text(table.columns[0].values[row]);
    for (auto entry = matrix.starts[row]; entry < matrix.starts[row + 1]; ++entry) {
      require(std::isfinite(matrix.values[entry]), "each value is finite");
      text += ' ' + std::to_string(table.sparse_indices.at(matrix.indices[entry]));
      text += ':' + number_text(matrix.values[entry]);
    }
    text += '\n';
  }
  return text;
}

}  // namespace

void try_input(std::string_view input) {
  const TableOptions options{.format = TableFormat::libsvm};
  const MemoryFile file(input);
  const Table table = read_table(file.path(), options);
  require(table.sparse && table.sparse->rows == table.rows, "there is a row of features for each label");
  if (table.rows == 0) return;
  const std::string text = written(table);
  const MemoryFile copy(text);
  const std::optional<Table> again = unless_refused([&] { return read_table(copy.path(), options); });
  require(again && written(*again) == text, "what is written reads back the same");
  const TableDesign design = read_design(file.path(), {.table = options});
  require(design.training.size() == table.rows, "no row is lost");
}

}  // namespace thalweg::fuzz
