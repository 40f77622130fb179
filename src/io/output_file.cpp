#include <thalweg/io/output_file.hpp>

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include <thalweg/base/error.hpp>

namespace thalweg {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_.empty()) throw Error("The name of an output file is empty.");
  struct stat existing{};
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (path_ == "-") {
    stream_ = stdout;
  } else if (exists && !S_ISREG(existing.st_mode)) {
    stream_ = std::fopen(path_.c_str(), "wb");
  } else {
    if (exists && access(path_.c_str(), W_OK) != 0) fail();
    const std::filesystem::path target =
        exists ? std::filesystem::canonical(path_) : std::filesystem::path(path_);
    target_ = target;
    for (int attempt = 0; stream_ == nullptr && (attempt == 0 || errno == EEXIST); ++attempt) {
      temporary_ = target.parent_path() / fmt::format(".thalweg-{}-{}.tmp", getpid(), attempt);
      stream_ = std::fopen(temporary_.c_str(), "w+bxe");
    }
    if (stream_ != nullptr && exists) fchmod(descriptor(), existing.st_mode & ACCESSPERMS);
  }
  if (stream_ == nullptr) fail();
}

OutputFile::~OutputFile() {
  if (stream_ != nullptr && stream_ != stdout) std::fclose(stream_);
  if (!temporary_.empty()) std::remove(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream_) != bytes.size()) fail();
}

int OutputFile::descriptor() const { return fileno(stream_); }

void OutputFile::commit() {
  if (std::fflush(stream_) != 0) fail();
  if (temporary_.empty()) return;
  if (fsync(descriptor()) != 0 || std::fclose(std::exchange(stream_, nullptr)) != 0) fail();
  if (std::rename(temporary_.c_str(), target_.c_str()) != 0) fail();
  temporary_.clear();
}

void OutputFile::fail() const {
  throw Error(fmt::format("Cannot write: {}.", std::strerror(errno)),
              {.file = path_ == "-" ? "standard output" : path_});
}

void write_file(const std::string& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

}  // namespace thalweg
