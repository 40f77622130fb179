#include <thalweg/io/input_file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include <thalweg/base/error.hpp>
#include <thalweg/base/wording.hpp>
#include <thalweg/io/unicode.hpp>

#include "io/table/splitter.hpp"
#include "io/text_faults.hpp"

namespace thalweg {
namespace {

constexpr std::size_t block_bytes = 1 << 16;

[[noreturn]] void fail(const std::string& name, std::string_view action = "read it") {
  throw Error(fmt::format("Cannot {}: {}.", action, std::strerror(errno)), {.file = name});
}

/// Watches a stream go by, so that one which no reader would accept does not first fill the disk.
class TextWatch {
 public:
  explicit TextWatch(const std::string& name) : name_(name) {}

  void look_at(std::string_view block) {
    if (!previous_ && is_binary(block)) refuse_encoding({.file = name_, .line = 1});
    const std::size_t line_ends = tables::count_line_ends(block);
    line_ += line_ends - (previous_ == '\r' && block[0] == '\n' ? 1 : 0);
    line_bytes_ = line_ends == 0 ? line_bytes_ + block.size() : 0;
    if (line_bytes_ > longest_row) refuse_long_row(name_, line_);
    previous_ = block.back();
  }

 private:
  // Null bytes alone may be padding, other bytes alone a comment, and the block may end inside a letter.
  static bool is_binary(std::string_view start) {
    const std::size_t null = start.find('\0');
    return null < 2 || (null != std::string_view::npos && valid_utf8_prefix(start) + 3 < start.size());
  }

  const std::string& name_;
  std::optional<char> previous_;
  std::size_t line_ = 1;
  std::size_t line_bytes_ = 0;  ///< In the blocks since the last line end.
};

}  // namespace

class InputStream::Decoder {
 public:
  explicit Decoder(const std::string& encoding)
      : encoding_(encoding), converter_(iconv_open("UTF-8", encoding.c_str())) {
    if (converter_ == reinterpret_cast<iconv_t>(-1)) {
      throw Error(fmt::format("The encoding '{}' is unknown; `iconv --list` gives the names.", encoding));
    }
  }
  ~Decoder() { iconv_close(converter_); }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  std::size_t read(InputStream& stream, std::span<char> buffer) {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    for (;;) {
      char* in = pending_.data();
      std::size_t left = pending_.size();
      const bool invalid = iconv(converter_, &in, &left, &out, &room) == std::size_t(-1) && errno == EILSEQ;
      pending_.erase(0, pending_.size() - left);
      line_ += std::count(buffer.data(), out, '\n');
      if (out != buffer.data()) return buffer.size() - room;
      pending_.resize(left + block_bytes);
      pending_.resize(left + stream.read_raw(std::span(pending_).subspan(left)));
      if (pending_.empty()) return 0;
      if (invalid || pending_.size() == left) {
        throw Error(fmt::format("The text is not {}. Name its encoding with --encoding.", encoding_),
                    {.file = stream.name(), .line = line_});
      }
    }
  }

 private:
  std::string encoding_;
  iconv_t converter_;
  std::string pending_;
  std::size_t line_ = 1;
};

InputStream::InputStream(const std::string& path, const std::string& encoding)
    : name_(path == "-" ? "standard input" : path),
      decoder_(encoding.empty() ? nullptr : std::make_unique<Decoder>(encoding)),
      descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) fail(name_);
}

InputStream::~InputStream() { close(descriptor_); }

std::size_t InputStream::read(std::span<char> buffer) {
  return decoder_ ? decoder_->read(*this, buffer) : read_raw(buffer);
}

std::size_t InputStream::read_raw(std::span<char> buffer) {
  const ssize_t count = ::read(descriptor_, buffer.data(), buffer.size());
  if (count < 0) fail(name_);
  return count;
}

InputFile::InputFile(const std::string& path, const std::string& encoding) : stream_(path, encoding) {
  struct stat status{};
  if (fstat(stream_.descriptor_, &status) != 0) fail(name());
  const bool from_its_start = lseek(stream_.descriptor_, 0, SEEK_CUR) == 0;
  if (S_ISREG(status.st_mode) && status.st_size > 0 && from_its_start && encoding.empty()) {
    size_ = status.st_size;
  } else {
    copy_to_temporary_file();
  }
}

void InputFile::copy_to_temporary_file() {
  const char* chosen = std::getenv("TMPDIR");
  const std::string folder = chosen && *chosen ? chosen : "/tmp";
  const std::string action = fmt::format("keep a copy of it in {} (TMPDIR names another folder)", folder);
  std::string path = folder + "/thalweg-XXXXXX";
  const int descriptor = mkstemp(path.data());
  if (descriptor < 0) fail(name(), action);
  unlink(path.c_str());
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> copy(fdopen(descriptor, "w"), std::fclose);
  std::string block(block_bytes, '\0');
  TextWatch watch(name());
  while (const std::size_t count = stream_.read(block)) {
    watch.look_at({block.data(), count});
    if (!copy || std::fwrite(block.data(), 1, count, copy.get()) != count) fail(name(), action);
    size_ += count;
  }
  if (std::fflush(copy.get()) != 0 || dup2(descriptor, stream_.descriptor_) < 0) fail(name(), action);
}

std::size_t InputFile::read_at(std::size_t offset, std::span<char> buffer) const {
  const std::size_t wanted = std::min(buffer.size(), size_ - std::min(offset, size_));
  for (std::size_t done = 0; done < wanted;) {
    const ssize_t count = pread(stream_.descriptor_, buffer.data() + done, wanted - done, offset + done);
    if (count < 0) fail(name());
    if (count == 0) throw Error("The file changed while it was read.", {.file = name()});
    done += count;
  }
  return wanted;
}

std::string InputFile::text_at(std::size_t offset, std::size_t count) const {
  std::string text(std::min(count, size_ - std::min(offset, size_)), '\0');
  read_at(offset, text);
  return text;
}

std::string read_file(const std::string& path, std::size_t most_bytes) {
  InputStream stream(path);
  std::string text;
  std::string block(block_bytes, '\0');
  while (const std::size_t count = stream.read(block)) {
    text.append(block, 0, count);
    if (text.size() > most_bytes) {
      throw Error(fmt::format("The file is larger than the limit of {}.", counted(most_bytes, "byte")),
                  {.file = stream.name()});
    }
  }
  return text;
}

}  // namespace thalweg
