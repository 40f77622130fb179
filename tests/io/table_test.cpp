#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include <thalweg/io/csv_writer.hpp>
#include <thalweg/io/input_file.hpp>
#include <thalweg/io/table.hpp>

#include "support/text_file.hpp"

namespace thalweg {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::TextFile;

Table table_of(std::string_view text, const TableOptions& options = {}, const ColumnChoice& choice = {}) {
  return read_table(TextFile(text).path(), options, choice);
}

Vector numbers_of(std::string_view text, std::string_view name, const TableOptions& options = {}) {
  const Table table = table_of(text, options, {.needed = {std::string(name)}});
  const ConstSpan values = table.numbers(name);
  return {values.begin(), values.end()};
}

std::string refusal_of(std::string_view text, std::string_view name, const TableOptions& options = {}) {
  try {
    numbers_of(text, name, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

std::vector<std::string> texts_of(const Table& table, std::string_view name) {
  const Column& column = table.column(name);
  std::vector<std::string> texts;
  for (const double level : column.values) texts.push_back(std::isnan(level) ? "" : column.levels[level]);
  return texts;
}

// Longer than the sample that the first guess rests on, and than one chunk.
std::string many(std::string_view row, std::size_t count = 40'000) {
  std::string text;
  for (std::size_t i = 0; i < count; ++i) text += row;
  return text;
}

TEST(Table, ReadsTheSameNumbersHoweverTheFileIsSaved) {
  for (const std::string_view text : {
           "x,y\n1,1200.5\n2,-3.25\n3,4\n",
           "\ufeffx;y\r\n1;1200,5\r\n2;-3,25\r\n3;4",
           "x\ty\r1\t1200.5\r2\t-3.25\r3\t4\r",
           "x|y\n1|1.2005e3\n2|\u22123.25\n3|+4\n",
           "  x       y\n  1  1200.5  \n  2   -3.25\n  3       4\n",
           "x y\n1 1200,5\n2 -3,25\n3 4\n",
           "x y\n1 1.2005D+03\n2 -0.325d+01\n3 40.0D-01\n",
           "my x    y\nA one   1200.5\nB       -3.25\nC two c   4\n",
           "# x y\n1 1200.5\n2 -3.25\n3 4\n",
           "\"x\",\"y\"\n\"1\",\"1,200.5\"\n\"2\",\"(3.25)\"\n\"3\", \"4\" \n",
           "x;y\n1;1.200,5\n2;3,25-\n3;4\n",
           "x;y\n1;1\u00a0200,5 €\n2;-3,25 €\n3;4 €\n",
           "x , Y \n 1 , 1200.5 \n\n   \n2,-3.25\n,\n3,4\n,\n\n",
           "x,y,\n1,1200.5,\n2,-3.25\n3,4,,\n",
           "sep=;\nx;y\n1;1200.5\n2;-3.25\n3;4\n",
           "A title, with a comma\n\nx,y\n1,1200.5\n2,-3.25\n3,4\n",
           "Report,Sales\nRows,3\n\nx,y\n1,1200.5\n2,-3.25\n3,4\n",
           "Group,,\nx,y,z\nkg,m/s,\n1,1200.5,0\n2,-3.25,0\n3,4,0\n",
           "```csv\nx,y\n1,1200.5\n2,-3.25\n3,4\n```\n",
           "x,y\na,1200.5\nb,-3.25\nc,4\nTotal,1201.25\n",
           "\"x\" \"y\"\n\"1\" 7 1200.5\n\"2\" 8 -3.25\n\"3\" 9 4\n",
           "y\n1200,5\n-3,25\n4,0\n",
           "y,2019,2020\n1200.5,1,2\n-3.25,3,4\n4,5,6\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(refusal_of(text, "y"), "no error");
    EXPECT_NO_THROW(EXPECT_THAT(numbers_of(text, "y"), ElementsAre(1200.5, -3.25, 4)));
  }
}

TEST(Table, TakesAFirstRowThatLooksLikeTheRestForData) {
  EXPECT_THAT(numbers_of("a,1,7\nb,2,8\n", "3"), ElementsAre(7, 8));
  EXPECT_THAT(numbers_of("a,,7\nb,2,8\nc,3,9\n", "3"), ElementsAre(7, 8, 9));
  EXPECT_EQ(table_of("red,yes\nblue,no\nred,no\n").rows, 3);
  EXPECT_THAT(table_of("colour,sold\nblue,no\nred,no\n").names, ElementsAre("colour", "sold"));
  EXPECT_THAT(numbers_of("0,1\n5,6\n", "0", {.header = true}), ElementsAre(5));
  EXPECT_THAT(refusal_of("12kg,1,2\n3,4,5\n6,7,8\n", "1"), HasSubstr("line 1, column 1: '12kg'"));
}

TEST(Table, FollowsRfc4180) {
  const Table table = table_of("a,b\n1,\"x, \"\"y\"\"\"\n2,\"two\r\nlines\"\n3,5\" pipe\n4,\"\"\n");
  EXPECT_THAT(texts_of(table, "b"), ElementsAre("x, \"y\"", "two\r\nlines", "5\" pipe", ""));
  EXPECT_THAT(table.lines, ElementsAre(2, 3, 5, 6));
}

TEST(Table, ReadsEveryCellOfCsvSpectrum) {
  const std::filesystem::path folder = "../shared/data/csv-spectrum";
  if (!exists(folder)) GTEST_SKIP() << "the public data in ../shared is absent";
  for (const auto& entry : std::filesystem::directory_iterator(folder / "csvs")) {
    const auto rows =
        nlohmann::json::parse(read_file(folder / "json" / (entry.path().stem() += ".json"), 1 << 20));
    const Table table = read_table(entry.path(), {}, {.as_text = read_table(entry.path()).names});
    ASSERT_EQ(table.rows, rows.size()) << entry;
    ASSERT_EQ(table.names.size(), rows[0].size()) << entry;
    for (std::size_t row = 0; row < table.rows; ++row) {
      for (const std::string& name : table.names)
        EXPECT_EQ(texts_of(table, name)[row], rows[row].value(name, "?")) << entry;
    }
  }
}

TEST(Table, NamesTheCauseAndPlaceOfBadInput) {
  EXPECT_THAT(refusal_of("x,y\n1,2\n3,4 kg\n5,6\n", "y"),
              HasSubstr("line 3, column 2: '4 kg' in column 'y'"));
  EXPECT_THAT(refusal_of("x,y\n1,2\n3,1e999\n5,6\n", "y"), HasSubstr("not a finite number"));
  EXPECT_THAT(refusal_of("x,y\n1,2\n3,4%\n5,6\n", "y"), HasSubstr("'4%' in column 'y' has a unit"));
  EXPECT_THAT(refusal_of("x,y\n1,2\n3\n5,6\n", "y"), HasSubstr("line 3: This row has 1 cell"));
  EXPECT_THAT(refusal_of("x,y\n1,2,5\n3,4,5\n", "y"), HasSubstr("line 2: This row has 3 cells"));
  EXPECT_THAT(refusal_of("x,y\n1,2\n3,4\n\"5,6\n7,8\n", "y"), HasSubstr("line 4, column 1: The quote"));
  EXPECT_THAT(refusal_of("x,y\ncaf\xe9,2\n", "y"), HasSubstr("--encoding"));
  EXPECT_THAT(refusal_of("y,y\n1,2\n", "y"), HasSubstr("y (column 1)"));
  EXPECT_THAT(refusal_of("\n\n", "y"), HasSubstr("empty"));
  EXPECT_THAT(refusal_of("x,y\n" + many("1.5,2\r\n") + "3,oops\n", "y"), HasSubstr("line 40002, column 2"));
}

TEST(Table, SettlesDecimalMarksFromTheWholeFileOrStops) {
  EXPECT_THAT(numbers_of("x;y\n1;1.234\n", "y"), ElementsAre(1.234));
  EXPECT_THAT(numbers_of("x;y\n0,5;1.234\n", "y"), ElementsAre(1234));
  EXPECT_THAT(numbers_of("x;y\n0.5;1,234\n", "y"), ElementsAre(1234));
  EXPECT_THAT(numbers_of("x;y\n0,5;0.125\n", "y"), ElementsAre(0.125));
  EXPECT_THAT(refusal_of("x;y\n1;1,234\n", "y"), HasSubstr("--decimal"));
  EXPECT_THAT(numbers_of("x;y\n1;1,234\n", "y", {.decimal_mark = ','}), ElementsAre(1.234));
  EXPECT_THAT(refusal_of("x;y\n1;2.5\n1;3.5\n1;4,5\n", "y"), HasSubstr("line 4"));

  EXPECT_THAT(numbers_of("x;y\n0,5;1.234\n1;7\n1;2.345\n1;0.125\n", "y"),
              ElementsAre(1.234, 7, 2.345, 0.125));

  const std::string late = "x;y\n" + many("1;1.234\n") + "0,5;2\n";
  EXPECT_EQ(numbers_of(late, "y").front(), 1234);
  EXPECT_EQ(table_of(late, {}, {.only = {"y"}}).numbers("y").front(), 1234);
}

TEST(Table, TurnsDatesIntoDaysSince1970) {
  for (const std::string date :
       {"2024-03-15", "2024/3/15", "15/03/2024", "3/15/2024", "15.03.2024", "3/15/24", "15 Mar 2024",
        "15-MAR-24", "March 15th, 2024", "Fri, 15 Mar 2024 00:00:00 GMT", "2024-03-15T02:00:00+02:00",
        "2024-03-15 12:00 AM", "Fri Mar 15 00:00:00 2024", "Fri Mar 15 01:00:00 2024 +0100",
        "2024年3月15日"}) {
    EXPECT_THAT(numbers_of("x;y\n1;" + date + "\n", "y"), ElementsAre(DoubleNear(19797, 1e-9))) << date;
  }
  EXPECT_THAT(numbers_of("y\n1969-12-31 6:00:00 PM\n1970-02\n", "y"), ElementsAre(-0.25, 31));
  EXPECT_THAT(numbers_of("y\n01/02/1970\n01/13/1970\n", "y"), ElementsAre(1, 12));
  EXPECT_THAT(refusal_of("y\n01/02/1970\n", "y"), HasSubstr("--day-first"));
  EXPECT_THAT(numbers_of("y\n01/02/1970\n", "y", {.date_order = DateOrder::day_first}), ElementsAre(31));
  EXPECT_THAT(refusal_of("y\n2023-02-28\n2023-02-29\n2023-03-01\n", "y"), HasSubstr("is not a date"));
}

TEST(Table, NeverGuessesAtYearsOfTwoDigits) {
  EXPECT_THAT(refusal_of("y\n24-03-15\n24-03-16\n", "y"), HasSubstr("--year-first"));
  EXPECT_THAT(refusal_of("y\n24/03/15\n24/03/16\n", "y"), HasSubstr("--year-first"));
  EXPECT_THAT(numbers_of("y\n24-03-15\n", "y", {.date_order = DateOrder::year_first}), ElementsAre(19797));
  EXPECT_THAT(numbers_of("y\n15-03-24\n", "y", {.date_order = DateOrder::day_first}), ElementsAre(19797));
  EXPECT_THAT(numbers_of("y\n15/03/24\n16/03/24\n", "y"), ElementsAre(19797, 19798));
  EXPECT_THAT(numbers_of("y\nJan-70\nFeb-70\n", "y"), ElementsAre(0, 31));
  EXPECT_THAT(refusal_of("y\n15/03/55\n15/03/84\n", "y"), HasSubstr("four digits"));
}

TEST(Table, KnowsARowOfTotalsByItsNumbers) {
  const std::string rows = "name,x,y\na,2,10\nb,3,40\nc,4,20\nd,5,31\n";
  for (const char* last :
       {",14,101", "Total,14,101", "Total,14,25", "Total,90,700", ",3.5,25.25", "Average,3.5,25.3"})
    EXPECT_EQ(table_of(rows + last).rows, 4) << last;
  for (const char* last : {"Total,4.5,11", "Average,2,40", ",14,7", "e,3.5,25.25"})
    EXPECT_EQ(table_of(rows + last).rows, 5) << last;
  std::string doubling = "x,y\n";
  for (int i = 0; i < 20; ++i) doubling += std::to_string(1 << i) + "," + std::to_string(3 << i) + "\n";
  EXPECT_EQ(table_of(doubling).rows, 20);
}

TEST(Table, TakesNoRowOfDataForUnits) {
  for (const std::string first : {"<0.5,<0.1", "-,-", "NULL,NULL", "#DIV/0!,#DIV/0!"})
    EXPECT_THAT(refusal_of("x,y\n" + first + "\n1,2\n3,4\n5,6\n", "y"), HasSubstr("line 2, column 2"))
        << first;
  EXPECT_THAT(numbers_of("x,y\nkg,-\n1,2\n3,4\n", "y"), ElementsAre(2, 4));
}

TEST(Table, MatchesANumberThatMarksGapsByValue) {
  const TableOptions options{.missing = {"-999"}};
  EXPECT_EQ(table_of("x,y\n1,-999.0\n2,-999.000\n3,0.5\n", options).column("y").gaps, 2);
  EXPECT_EQ(table_of("x;y\n1;-999,0\n2;-999.000\n3;0,5\n", options).column("y").gaps, 1);
}

TEST(Table, JudgesAColumnByAllItsRows) {
  std::string text = "code,late\n" + many("17,\n");
  for (int i = 0; i < 21; ++i) text += "T" + std::to_string(i) + ",Na\n";
  const Table table = table_of(text);
  EXPECT_EQ(table.column("code").levels.size(), 22);
  EXPECT_THAT(table.column("code").note, HasSubstr("'T0' on line 40002"));
  EXPECT_EQ(table.column("late").gaps, 40'000);
  EXPECT_THAT(table.column("late").levels, ElementsAre("Na"));
}

TEST(Table, KnowsGapsAndSpellingsOfOneLevel) {
  const Table table =
      table_of("x,c\nNA,e\u0301\n?,\u00e9\n#N/A,TRUE\nNaN,true\n-999,NA\n1,\n", {.missing = {"-999"}});
  EXPECT_EQ(table.column("x").gaps, 5);
  EXPECT_THAT(texts_of(table, "C"), ElementsAre("\u00e9", "\u00e9", "TRUE", "TRUE", "", ""));
}

TEST(Table, ConvertsTheEncodingThatIsNamed) {
  EXPECT_THAT(numbers_of("Gr\xf6\xdf"
                         "e\n2\n",
                         "GRÖSSE", {.encoding = "windows-1252"}),
              ElementsAre(2));
  EXPECT_THAT(numbers_of({"\xff\xfey\0\n\0"
                          "2\0",
                          8},
                         "y", {.encoding = "utf-16"}),
              ElementsAre(2));
  EXPECT_THAT(refusal_of("y\n1\n\xff\n", "y", {.encoding = "ascii"}), HasSubstr("line 3"));
}

TEST(Table, KeepsLibsvmSparse) {
  const Table table = table_of("# note: x\n+1 1:0.5 3:2 # a:b\n\n-1\n-1 qid:4 3:1 2:7\r\n");
  EXPECT_THAT(table.numbers("label"), ElementsAre(1, -1, -1));
  EXPECT_THAT(table.lines, ElementsAre(2, 4, 5));
  EXPECT_THAT(table.sparse->starts, ElementsAre(0, 2, 2, 4));
  EXPECT_THAT(table.sparse->indices, ElementsAre(0, 2, 2, 1));
  EXPECT_THAT(table.sparse->values, ElementsAre(0.5, 2, 1, 7));
  EXPECT_THAT(table_of("1 0:1 2000000000:1\n").sparse_indices, ElementsAre(0, 2'000'000'000));
  EXPECT_THAT(refusal_of("1 1:1 2:1\n1 2:1 2:3\n", "label"), HasSubstr("line 2: The index 2 comes twice"));
  EXPECT_THAT(refusal_of("1 1:1 2:1\n1 2:x\n", "label"), HasSubstr("line 2: '2:x'"));
}

// Most line ends are inside quotes here, so most chunks and batches would start in the middle of a cell.
TEST(Table, CutsChunksAndBatchesOnlyBetweenRows) {
  constexpr std::size_t rows = 90'000;
  std::string text = "n,note,size\r\n";
  for (std::size_t i = 0; i < rows; ++i)
    text += std::to_string(i) + ",\"\r\n1,2,3\n\"\"4\"\",5,6\n7,8,9 and some more\n\",2\" nail\r\n";
  const TextFile file(text);
  std::size_t seen = 0;
  std::size_t wrong = 0;
  const auto check = [&](const Table& table) {
    const ConstSpan numbers = table.numbers("n");
    for (std::size_t i = 0; i < table.rows; ++i, ++seen)
      wrong += numbers[i] != seen % rows || table.lines[i] != 2 + 5 * (seen % rows);
    EXPECT_EQ(table.column("note").levels.size(), 1);
  };
  check(read_table(file.path()));
  TableStream stream(file.path());
  std::size_t batches = 0;
  for (; const std::optional<Table> batch = stream.next(); ++batches) check(*batch);
  EXPECT_GT(batches, 1);
  EXPECT_EQ(seen, 2 * rows);
  EXPECT_EQ(wrong, 0);
}

TEST(CsvWriter, DisarmsFormulasButNotNumbers) {
  CsvWriter csv;
  for (const char* label : {"=1+1", "@x", "-1", "+a,b", "<=50K"}) csv.label(label);
  csv.number(100000);
  csv.end_row();
  csv.number(not_a_number);
  csv.end_row();
  EXPECT_EQ(csv.take(), "'=1+1,'@x,-1,\"'+a,b\",<=50K,100000\n\"\"\n");
}

RC_GTEST_PROP(Table, RoundsEveryDecimalAsStrtodDoes, ()) {
  const auto digits = [](std::size_t least, std::size_t most) {
    return *rc::gen::container<std::string>(*rc::gen::resize(100, rc::gen::inRange(least, most)),
                                            rc::gen::elementOf(std::string("0123456789")));
  };
  std::string text = "x,y\n";
  Vector expected;
  for (const char* form : {"", "-", "+"}) {
    const std::string number =
        form + digits(1, 10) + "." + digits(0, 18) + (*rc::gen::element<std::string>("", "", "e-7"));
    text += number + ",room for the reader to look ahead\n";
    expected.push_back(std::strtod(number.c_str(), nullptr));
  }
  RC_ASSERT(numbers_of(text, "x", {.decimal_mark = '.'}) == expected);
}

RC_GTEST_PROP(Table, ReadsBackWhatTheWriterWrote, ()) {
  const auto inner = rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab ,;\t\"\r\n1")));
  const auto middles = *rc::gen::nonEmpty(rc::gen::container<std::vector<std::string>>(inner));
  std::vector<std::string> labels;
  Vector numbers;
  CsvWriter csv;
  for (const std::string& middle : middles) {
    csv.number(numbers.emplace_back(*rc::gen::arbitrary<double>()));
    csv.label(labels.emplace_back("<" + middle + ">"));
    csv.end_row();
  }
  const Table table = table_of("x,label\n" + csv.take(), {}, {.needed = {"x"}});
  RC_ASSERT(texts_of(table, "label") == labels);
  RC_ASSERT(std::ranges::equal(table.numbers("x"), numbers));
}

}  // namespace
}  // namespace thalweg
