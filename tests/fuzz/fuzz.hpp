#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <thalweg/base/error.hpp>
#include <thalweg/base/vector.hpp>

namespace thalweg::fuzz {

/// Each target defines it. It may throw an Error, and nothing else.
void try_input(std::string_view input);

/// Ends the run, as a finding, unless the property holds.
void require(bool holds, const char* property);

/// Equal value by value, where NaN equals NaN.
bool same(ConstSpan first, ConstSpan second);

/// The input before and after the first line that holds only `@@`, for targets that need two texts.
std::pair<std::string_view, std::string_view> split(std::string_view input);

/// Nothing if `read` refuses its input.
template <class Read>
std::optional<std::invoke_result_t<Read>> unless_refused(Read read) {
  try {
    return read();
  } catch (const Error&) {
    return {};
  }
}

/// The text as a Windows program saves it, with a byte order mark and CR LF. Nothing if it has either.
std::optional<std::string> saved_on_windows(std::string_view text);

/// A file that lives in memory.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view text);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

 private:
  int descriptor_;
};

}  // namespace thalweg::fuzz
