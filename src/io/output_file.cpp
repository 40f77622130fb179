#include <thalweg/io/output_file.hpp>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include <thalweg/io/file_path.hpp>

#include "io/replacement.hpp"

namespace thalweg {

WriteError::WriteError(const std::string& path, int code, std::string_view hint)
    : Error(fmt::format("Cannot write: {}.{}{}", std::strerror(code), hint.empty() ? "" : " ", hint),
            {.file = path == "-" ? "standard output" : path}),
      code_(code) {}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("The name of an output file is empty.");
  if (path_.find('\0') != std::string::npos) throw Error("The name of an output file holds a null byte.");
  const int opened = open_descriptor();
  if (opened < 0) fail();
  stream_ = fdopen(opened, "w");
  if (stream_ != nullptr) return;
  close(opened);
  throw WriteError(path_, EBADF);
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr) std::fclose(stream_);
}

int OutputFile::open_descriptor() {
  if (const std::optional<int> given = path_ == "-" ? STDOUT_FILENO : descriptor_named(path_)) {
    std::fflush(stdout);  // What the program has printed comes first.
    return fcntl(*given, F_DUPFD_CLOEXEC, 0);
  }
  struct stat old{};
  const bool exists = stat(path_.c_str(), &old) == 0;
  if (!exists && errno != ENOENT) fail();
  if (exists && !S_ISREG(old.st_mode)) return open(path_.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
  replacement_ = std::make_unique<Replacement>(path_, exists ? &old : nullptr);
  return fcntl(replacement_->descriptor(), F_DUPFD_CLOEXEC, 0);
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

int OutputFile::descriptor() const { return fileno(stream_); }

void OutputFile::commit() {
  // The caller may have caught the failure of a write, and gone on.
  if (std::ferror(stream_) != 0) throw WriteError(path_, EIO);
  if (std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (replacement_) replacement_->put_in_place();
}

void OutputFile::fail() const { throw WriteError(path_, errno); }

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace thalweg
