// Times `read_table` on the file that is named, and prints JSON.
#include <fmt/core.h>

#include <thalweg/base/parallel.hpp>
#include <thalweg/base/stopwatch.hpp>
#include <thalweg/io/table.hpp>

int main(int count, char** words) {
  if (count != 3) {
    fmt::print(stderr, "Usage: tables_benchmark TABLE THREADS\n");
    return 2;
  }
  const thalweg::ThreadLimit threads(std::stoul(words[2]));
  const thalweg::Stopwatch clock;
  const thalweg::Table table = thalweg::read_table(words[1]);
  fmt::print("{{\"seconds\": {}, \"rows\": {}}}\n", clock.seconds(), table.rows);
}
