#pragma once
#include <sndfile.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <thalweg/io/output_file.hpp>

namespace thalweg::echo {

struct CloseSound {
  void operator()(SNDFILE* file) const { sf_close(file); }
};

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

/// A sound file, or standard input for `-`. Every failure throws an Error that names the path.
class SoundReader {
 public:
  explicit SoundReader(const std::string& path);

  /// Fills whole frames, and returns how many. The rest is silence, once the file has ended.
  std::size_t read(std::span<double> frames);
  /// A sentence, if the file has ended before its header said that it would.
  std::optional<std::string> note_on_early_end() const;

  const SF_INFO& info() const { return info_; }
  std::size_t channels() const { return static_cast<std::size_t>(info_.channels); }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  SF_INFO info_{};
  std::unique_ptr<SNDFILE, CloseSound> file_;
  std::size_t frames_read_ = 0;
  bool ended_ = false;
};

/// Where libsndfile's bytes go. The library itself overlooks a write that fails as it closes a file.
struct Sink {
  int descriptor = -1;
  int error = 0;  ///< The `errno` of the first write that failed.
};

/// A sound file with the rate, channels and sample format of another. It appears whole or not at all.
class SoundWriter {
 public:
  /// The extension of the path picks the container, where libsndfile knows it.
  SoundWriter(const std::string& path, const SF_INFO& like);

  /// A sample beyond the range of the format is clipped.
  void write(std::span<const double> frames);
  void commit();

 private:
  [[noreturn]] void fail(const char* reason) const;

  std::string path_;
  OutputFile output_;
  /// A pipe gets the file once it is whole, as most headers state a length.
  std::unique_ptr<std::FILE, CloseFile> spool_;
  Sink sink_;
  SF_INFO info_;
  std::unique_ptr<SNDFILE, CloseSound> file_;
  std::vector<int> integers_;
};

}  // namespace thalweg::echo
