#pragma once
#include <cstdio>
#include <string>
#include <string_view>

namespace thalweg {

/// A file that appears whole or not at all: it is written under a temporary name beside its path and
/// renamed by `commit`. The path `-` is standard output; a device or a pipe is written in place.
/// Every failure throws an Error that names the path.
class OutputFile {
 public:
  /// Open it before the work starts, so that a bad path costs the user no waiting.
  explicit OutputFile(std::string path);
  /// Removes the temporary file unless `commit` succeeded.
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  /// For a library that writes to the file itself.
  int descriptor() const;
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string target_;     ///< `path_` with links followed.
  std::string temporary_;  ///< Empty where the file is written in place.
  std::FILE* stream_ = nullptr;
};

/// Writes a whole file through an OutputFile.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace thalweg
