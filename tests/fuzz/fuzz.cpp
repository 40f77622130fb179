#include "fuzz.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include <thalweg/base/parallel.hpp>

namespace thalweg::fuzz {

void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", property);
  std::abort();
}

bool same(ConstSpan first, ConstSpan second) {
  return std::ranges::equal(first, second,
                            [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

std::pair<std::string_view, std::string_view> split(std::string_view input) {
  constexpr std::string_view mark = "\n@@\n";
  const std::size_t at = input.find(mark);
  if (at == std::string_view::npos) return {input, {}};
  return {input.substr(0, at), input.substr(at + mark.size())};
}

std::optional<std::string> saved_on_windows(std::string_view text) {
  std::string saved = "\xef\xbb\xbf";
  if (text.starts_with(saved) || text.find('\r') != std::string_view::npos) return {};
  for (const char letter : text) letter == '\n' ? saved += "\r\n" : saved += letter;
  return saved;
}

MemoryFile::MemoryFile(std::string_view text) : descriptor_(memfd_create("input", 0)) {
  require(write(descriptor_, text.data(), text.size()) == std::ssize(text), "the input can be stored");
}

MemoryFile::~MemoryFile() { close(descriptor_); }

}  // namespace thalweg::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace thalweg;
  const ThreadLimit repeatable(1);
  try {
    fuzz::try_input({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    fuzz::require(!error.cause().empty(), "a refusal names its cause");
  }
  return 0;
}
