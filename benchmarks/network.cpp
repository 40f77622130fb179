// network_benchmark THREADS ROWS EPOCHS WIDTH... prints the seconds of the fastest epoch of Adam with batch
// 128, on random rows. One output is a regression; more are classes.
#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <vector>

#include <thalweg/network/train.hpp>

int main(int count, char** words) {
  using namespace thalweg;
  std::vector<std::size_t> numbers;
  for (int i = 1; i < count; ++i) numbers.push_back(std::stoul(words[i]));
  if (numbers.size() < 5) return 2;
  constexpr std::size_t batch = 128;
  const std::size_t rows = numbers[1], columns = numbers[3], outputs = numbers.back();

  Random random(0);
  std::vector<float> inputs(rows * columns);
  for (float& value : inputs) value = static_cast<float>(random.uniform(-1, 1));
  Vector targets(rows);
  for (double& target : targets)
    target = outputs > 1 ? static_cast<double>(random.below(outputs)) : random.normal();

  double epoch_start = 0, fastest = infinity;
  const auto time_epochs = [&](const Progress& progress) {
    if (progress.step % ((rows + batch - 1) / batch) != 0) return;
    if (progress.step > 0) fastest = std::min(fastest, progress.seconds - epoch_start);
    epoch_start = progress.seconds;
  };
  const NetworkFit fit = train_network(
      {MatrixView<const float>{inputs.data(), rows, columns}, {targets.data(), rows, 1}},
      {.descent = {.method = "adam", .rate = 1e-3, .on_step = time_epochs, .threads = numbers[0]},
       .classes = outputs > 1 ? outputs : 0,
       .hidden = std::vector(numbers.begin() + 4, numbers.end() - 1),
       .batch = batch,
       .epochs = numbers[2],
       .validation_share = 0});
  fmt::print(R"({{"epoch": {}, "whole": {}}})", fastest, fit.seconds);
}
