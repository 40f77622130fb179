// Plain rows are read with vector instructions, and others cell by cell. Both must give the same table.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>

#include <thalweg/base/random.hpp>
#include <thalweg/io/table.hpp>

#include "support/instruction_sets.hpp"
#include "support/text_file.hpp"

namespace thalweg {
namespace {

std::string digits(Random& random, std::size_t count) {
  std::string text;
  while (text.size() < count) text += static_cast<char>('0' + random.below(10));
  return text;
}

std::string number(Random& random) {
  const std::size_t size = 1 + random.below(19), whole = random.below(size + 2);
  std::string text = digits(random, size);
  if (random.below(4) == 0) std::fill_n(text.begin(), random.below(size), '0');
  if (whole <= size) text.insert(whole, 1, '.');
  if (random.below(4) == 0) text += (random.below(2) == 0 ? "e-" : "E+") + std::to_string(random.below(25));
  return random.below(2) == 0 ? text : '-' + text;
}

TEST(PlainRows, EveryNumberIsRoundedAsByTheCLibrary) {
  Random random(1);
  std::string text = "a,b\n";
  Vector expected;
  for (int i = 0; i < 20'000; ++i) {
    const std::string cell = number(random);
    expected.push_back(std::strtod(cell.c_str(), nullptr));
    text += cell + ",\n"[i % 2];
  }
  const testing::TextFile file(text);
  testing::on_every_instruction_set([&] {
    const Table table = read_table(file.path());
    for (std::size_t i = 0; i < expected.size(); ++i) {
      ASSERT_EQ(std::bit_cast<std::uint64_t>(table.columns[i % 2].values[i / 2]),
                std::bit_cast<std::uint64_t>(expected[i]));
    }
  });
}

std::string described(const std::string& text) {
  const testing::TextFile file(text);
  try {
    const Table table = read_table(file.path(), {.separator = ';', .header = true});
    std::string all;
    for (const Column& column : table.columns) {
      all += std::to_string(column.gaps) + (column.fault ? column.fault->cause() : "");
      for (const std::string& level : column.levels) all += '|' + level;
      for (const double value : column.values) all += ' ' + std::to_string(value);
    }
    return all;
  } catch (const Error& error) {
    return error.cause();
  }
}

TEST(PlainRows, AgreeWithRowsThatAreReadCellByCell) {
  const std::vector<std::string> odd = {
      "",         "-",      ".",          "-.",   "1.234",   "1,234", "0,5",    "2.5",    "1.2.3",
      "1-",       " 7 ",    "\"8\"",      "\"\"", "\"a;b\"", "5\" x", " \"a\"", "\"a\" ", "\"a",
      "\"a\nb\"", "\"a\"b", "\"a\"\"b\"", "1e3",  "NA",      "1;2",   "1\r2",   "\n",     "+3"};
  Random random(2);
  for (int trial = 0; trial < 400; ++trial) {
    const std::string line_end = std::array{"\n", "\r\n", "\r"}[random.below(3)];
    std::string text = "a;b;c" + line_end + "1;2;x" + line_end;
    for (int row = 0; row < 30; ++row) {
      for (int c = 0; c < 3; ++c) {
        const std::string usual = c < 2 ? digits(random, 1 + random.below(4)) : "\"x; y\"";
        text += (random.below(40) == 0 ? odd[random.below(odd.size())] : usual) + (c < 2 ? ";" : line_end);
      }
    }
    // An empty row makes its whole block irregular.
    const std::string last = "1;2;x" + line_end, expected = described(text + ";;" + line_end + last);
    testing::on_every_instruction_set([&] { ASSERT_EQ(described(text + last), expected) << text; });
  }
}

TEST(PlainRows, LevelsThatDifferInAnyOneByteStayApart) {
  std::string text = "level,y\n";
  std::size_t count = 0;
  for (std::size_t size = 1; size < 30; ++size) {
    for (std::size_t at = 0; at <= size; ++at, ++count) {
      std::string level(size, 'a');
      if (at < size) level[at] = 'b';
      text += level + ",1\n" + level + ",2\n";
    }
  }
  EXPECT_EQ(read_table(testing::TextFile(text).path(), {.header = true}).columns[0].levels.size(), count);
}

}  // namespace
}  // namespace thalweg
