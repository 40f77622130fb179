#pragma once
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include <thalweg/base/error.hpp>

namespace thalweg {

class Replacement;

/// The system refused to write a file.
class WriteError : public Error {
 public:
  /// `code` is a value of `errno`.
  WriteError(const std::string& path, int code, std::string_view hint = {});

  int code() const { return code_; }

 private:
  int code_;
};

/// A file that appears whole or not at all: until `commit`, the path keeps what it held. The path `-` is
/// standard output. That, a device, a pipe and an open descriptor such as /dev/fd/3 are written in place.
/// Every failure throws an Error that names the path.
class OutputFile {
 public:
  /// Open it before the work starts, so that a bad path costs the user no waiting.
  explicit OutputFile(std::string path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  bool in_place() const { return !replacement_; }
  /// For a library that writes to the file itself.
  int descriptor() const;
  /// Call it once, after the last write.
  void commit();

 private:
  int open_descriptor();
  [[noreturn]] void fail() const;

  std::string path_;
  std::unique_ptr<Replacement> replacement_;
  std::FILE* stream_ = nullptr;
};

/// Writes a whole file through an OutputFile.
void write_file(const std::string& path, std::string_view bytes);

}  // namespace thalweg
