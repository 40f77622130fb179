#pragma once
#include <cstddef>
#include <memory>
#include <span>
#include <string>

namespace thalweg {

/// A file, or standard input for the path `-`, read once from start to end. Text in an `encoding` that
/// iconv knows comes out as UTF-8; with none, the bytes are left alone.
/// Every failure throws an Error that names the path.
class InputStream {
 public:
  explicit InputStream(const std::string& path, const std::string& encoding = {});
  ~InputStream();
  InputStream(const InputStream&) = delete;
  InputStream& operator=(const InputStream&) = delete;

  /// The path, or "standard input".
  const std::string& name() const { return name_; }
  /// Returns how many bytes it read, which is 0 only at the end. The buffer holds at least 16.
  std::size_t read(std::span<char> buffer);

 private:
  friend class InputFile;
  class Decoder;

  std::size_t read_raw(std::span<char> buffer);

  std::string name_;
  std::unique_ptr<Decoder> decoder_;
  int descriptor_ = -1;
};

/// The same input, for reading at any place and from any thread. A pipe, or text in another encoding, is
/// first copied to a temporary file that has no name.
class InputFile {
 public:
  explicit InputFile(const std::string& path, const std::string& encoding = {});

  const std::string& name() const { return stream_.name(); }
  std::size_t size() const { return size_; }
  /// Fills the buffer from `offset`, or as far as the file goes, and returns how many bytes it read.
  std::size_t read_at(std::size_t offset, std::span<char> buffer) const;
  /// Up to `count` bytes from `offset`.
  std::string text_at(std::size_t offset, std::size_t count) const;

 private:
  void copy_to_temporary_file();

  InputStream stream_;
  std::size_t size_ = 0;
};

/// A whole file. Throws an Error if it holds more than `most_bytes`.
std::string read_file(const std::string& path, std::size_t most_bytes);

}  // namespace thalweg
