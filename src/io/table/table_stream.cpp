#include <thalweg/io/table.hpp>

#include <algorithm>
#include <cstring>

#include "io/table/last_row.hpp"
#include "io/table/splitter.hpp"
#include "io/table/table_reader.hpp"

namespace thalweg {

using namespace tables;

struct TableStream::State {
  static constexpr std::size_t batch_bytes = 4 << 20;

  State(const std::string& path, const std::string& encoding) : input(path, encoding) {}

  void fill(std::size_t size) {
    constexpr std::size_t block_bytes = 256 << 10;
    while (!ended && text.size() < size) {
      const std::size_t kept = text.size();
      if (buffer.size() < kept + block_bytes) buffer.resize(kept + block_bytes);
      text = {buffer.data(), kept + input.read(std::span(buffer).subspan(kept, block_bytes))};
      ended = text.size() == kept;
    }
  }

  void drop(std::size_t size) {
    std::memmove(buffer.data(), text.data() + size, text.size() - size);
    text.remove_suffix(size);
  }

  // Blank lines at the end of the text are held back, since they are no rows at the end of the file.
  std::size_t size_of_whole_rows() {
    for (std::size_t size = batch_bytes; size <= 2 * longest_row; size *= 2) {
      fill(size);
      const std::size_t filled = text.find_last_not_of("\r\n") + 1;
      if (ended) return filled;
      const std::string_view lines = text.substr(0, filled);
      const std::size_t end =
          reader->separator() ? end_of_last_row(lines, *reader->separator()) : lines.find_last_of("\r\n") + 1;
      if (end > 0) return end;
    }
    refuse_long_row(input.name(), line);
  }

  InputStream input;
  std::optional<TableReader> reader;
  std::string buffer;
  std::string_view text;  ///< The start of the buffer: read, but not yet handed out.
  std::size_t line = 1;
  bool ended = false;
  bool finished = false;
};

TableStream::TableStream(const std::string& path, const TableOptions& options, const ColumnChoice& choice)
    : state_(std::make_unique<State>(path, options.encoding)) {
  State& state = *state_;
  for (std::size_t size = State::batch_bytes; size <= longest_row && !holds_head(state.text, options);
       size *= 2) {
    state.fill(size);
  }
  // The text may stop in the middle of a row, which must not be taken for a short one.
  const std::size_t whole =
      state.ended ? state.text.size() : state.text.find_last_of("\r\n", state.text.size() - 2);
  const std::string_view head =
      state.text.substr(0, whole < state.text.size() ? next_line(state.text, whole) : whole);
  state.reader.emplace(Source(state.input.name(), head), options, choice, true);
  state.drop(state.reader->layout().begin);
  state.line = state.reader->layout().first_line;
}

TableStream::~TableStream() = default;

std::optional<Table> TableStream::next() {
  State& state = *state_;
  if (state.finished) return {};
  const std::size_t size = state.size_of_whole_rows();
  state.finished = state.ended;
  const Source source(state.input.name(), state.text);
  // Answers must line up with the input, so a stream keeps even a row of totals.
  const std::optional<char> separator = state.reader->separator();
  const std::size_t end =
      state.ended && separator ? find_last_row(source, {0, size}, *separator).bytes.end : size;
  Table batch = state.reader->read(source, {0, end}, state.line, one_process);
  state.line = state.reader->end_line();
  state.drop(size);
  return batch;
}

}  // namespace thalweg
