#include "echo/files/sound_file.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <filesystem>

#include <thalweg/base/error.hpp>

namespace thalweg::echo {
namespace {

SF_FORMAT_INFO format_info(int command, int format) {
  SF_FORMAT_INFO info{.format = format};
  sf_command(nullptr, command, &info, sizeof info);
  return info;
}

/// The containers that a file name suggests.
std::vector<int> containers_named(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  // libsndfile lists these under other extensions, or after rarer containers of the same one.
  if (extension == ".wav") return {SF_FORMAT_WAV, SF_FORMAT_WAVEX, SF_FORMAT_RF64, SF_FORMAT_NIST};
  if (extension == ".ogg" || extension == ".opus") return {SF_FORMAT_OGG};
  if (extension == ".mp3") return {SF_FORMAT_MPEG};
  if (extension == ".aif") return {SF_FORMAT_AIFF};
  std::vector<int> containers;
  int count = 0;
  sf_command(nullptr, SFC_GET_FORMAT_MAJOR_COUNT, &count, sizeof count);
  for (int index = 0; index < count; ++index) {
    const SF_FORMAT_INFO major = format_info(SFC_GET_FORMAT_MAJOR, index);
    if (extension == std::string(".") + major.extension) containers.push_back(major.format);
  }
  return containers;
}

/// Of a sample as the format takes it in; 0 where that is a floating-point number.
int integer_bits(int format) {
  switch (format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_FLOAT:
    case SF_FORMAT_DOUBLE:
    case SF_FORMAT_VORBIS:
    case SF_FORMAT_OPUS:
    case SF_FORMAT_MPEG_LAYER_III:
      return 0;
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_PCM_U8:
      return 8;
    case SF_FORMAT_ALAC_20:
      return 20;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_ALAC_24:
    case SF_FORMAT_DWVW_24:
      return 24;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_ALAC_32:
      return 32;
    default:
      return 16;
  }
}

SF_INFO output_format(const std::string& path, SF_INFO info) {
  const std::vector<int> containers = containers_named(path);
  if (containers.empty() || std::ranges::count(containers, info.format & SF_FORMAT_TYPEMASK) > 0) return info;
  const int samples = info.format & SF_FORMAT_SUBMASK;
  // Another container cannot hold these codecs, but floats hold all that they decode to.
  const bool lossy = samples == SF_FORMAT_VORBIS || samples == SF_FORMAT_OPUS ||
                     (info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_MPEG;
  info.format = containers.front() | (lossy ? SF_FORMAT_FLOAT : samples);
  if (sf_format_check(&info) == SF_FALSE) {
    throw Error(
        fmt::format("{} cannot hold the microphone's sound ({}). Name a .wav file, or one of the microphone "
                    "file's kind.",
                    format_info(SFC_GET_FORMAT_INFO, containers.front()).name,
                    format_info(SFC_GET_FORMAT_INFO, samples).name),
        {.file = path});
  }
  // libsndfile would write on, under a header that hides all but the start.
  const int bits = integer_bits(info.format) > 0 ? integer_bits(info.format)
                   : samples == SF_FORMAT_DOUBLE ? 64
                                                 : 32;
  const bool has_short_header = containers.front() == SF_FORMAT_WAV || containers.front() == SF_FORMAT_AIFF;
  if (has_short_header && info.seekable &&
      static_cast<double>(info.frames) * info.channels * bits / 8 > 4.294e9)
    throw Error("The sound takes over 4 GB, the limit of WAV and AIFF. Name a .rf64 or .w64 file.",
                {.file = path});
  return info;
}

/// By the header of a WAV or AIFF file, or 0. libsndfile itself cuts its count of frames down to what is
/// there.
double promised_seconds(SNDFILE* file, int sample_rate) {
  // Programs that write to a pipe put about 2 or 4 GB for a length that they do not know.
  constexpr unsigned unknown_length = 0x7e000000;
  for (const SF_CHUNK_INFO& name : {SF_CHUNK_INFO{"data", 4}, SF_CHUNK_INFO{"SSND", 4}}) {
    const SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file, &name);
    SF_CHUNK_INFO chunk{};
    if (!found || sf_get_chunk_size(found, &chunk) != SF_ERR_NO_ERROR) continue;
    const int byte_rate = sf_current_byterate(file);
    // That of a compressed format has been rounded down.
    const double at_most = byte_rate + (byte_rate % sample_rate == 0 ? 0 : 1);
    if (byte_rate > 0 && chunk.datalen < unknown_length) return chunk.datalen / at_most;
  }
  return 0;
}

sf_count_t write_to_sink(const void* bytes, sf_count_t count, void* data) {
  Sink& sink = *static_cast<Sink*>(data);
  sf_count_t done = 0;
  while (done < count && sink.error == 0) {
    const ssize_t written = write(sink.descriptor, static_cast<const char*>(bytes) + done, count - done);
    if (written >= 0)
      done += written;
    else if (errno != EINTR)
      sink.error = errno;
  }
  return done;
}

SF_VIRTUAL_IO calls_on_a_sink() {
  static constexpr auto descriptor = [](void* sink) { return static_cast<Sink*>(sink)->descriptor; };
  return {.get_filelen = [](void* sink) -> sf_count_t {
            struct stat status{};
            return fstat(descriptor(sink), &status) == 0 ? status.st_size : -1;
          },
          .seek = [](sf_count_t offset, int from, void* sink) -> sf_count_t {
            return lseek(descriptor(sink), offset, from);
          },
          .read = [](void* bytes, sf_count_t count, void* sink) -> sf_count_t {
            return read(descriptor(sink), bytes, count);
          },
          .write = write_to_sink,
          .tell = [](void* sink) -> sf_count_t { return lseek(descriptor(sink), 0, SEEK_CUR); }};
}

}  // namespace

SoundReader::SoundReader(const std::string& path)
    : path_(path), file_(sf_open(path.c_str(), SFM_READ, &info_)) {
  if (!file_) throw Error(fmt::format("Cannot read this as sound. {}", sf_strerror(nullptr)), {.file = path});
}

std::size_t SoundReader::read(std::span<double> frames) {
  const sf_count_t count = sf_read_double(file_.get(), frames.data(), std::ssize(frames));
  if (sf_error(file_.get()) != SF_ERR_NO_ERROR) {
    throw Error(fmt::format("The sound is damaged. {}", sf_strerror(file_.get())), {.file = path_});
  }
  std::fill(frames.begin() + count, frames.end(), 0.0);
  ended_ = count < std::ssize(frames);
  frames_read_ += static_cast<std::size_t>(count) / channels();
  return static_cast<std::size_t>(count) / channels();
}

std::optional<std::string> SoundReader::note_on_early_end() const {
  constexpr double padding_seconds = 0.002;
  const double held = static_cast<double>(frames_read_) / info_.samplerate;
  const double promised = promised_seconds(file_.get(), info_.samplerate);
  if (!ended_ || promised < held + padding_seconds) return {};
  return fmt::format("The sound in {} is cut off: it ends after {:.3f} s, but its header promises {:.3f} s.",
                     path_ == "-" ? "standard input" : path_, held, promised);
}

SoundWriter::SoundWriter(const std::string& path, const SF_INFO& like)
    : path_(path), output_(path), info_(output_format(path, like)) {
  if (output_.in_place()) {
    spool_.reset(std::tmpfile());
    if (!spool_) fail(std::strerror(errno));
  }
  sink_.descriptor = spool_ ? fileno(spool_.get()) : output_.descriptor();
  SF_VIRTUAL_IO calls = calls_on_a_sink();
  file_.reset(sf_open_virtual(&calls, SFM_WRITE, &info_, &sink_));
  if (!file_) fail(sf_strerror(nullptr));
  // That chunk holds the time of day, so two runs would differ.
  sf_command(file_.get(), SFC_SET_ADD_PEAK_CHUNK, nullptr, SF_FALSE);
}

// libsndfile's own conversion from floats is not the inverse of its reading, and for some formats it wraps
// around. Its integers are exact.
void SoundWriter::write(std::span<const double> frames) {
  const int bits = integer_bits(info_.format);
  sf_count_t written = 0;
  if (bits == 0) {
    written = sf_write_double(file_.get(), frames.data(), std::ssize(frames));
  } else {
    const double full_scale = std::ldexp(1.0, bits - 1), unit = std::ldexp(1.0, 32 - bits);
    const int samples = info_.format & SF_FORMAT_SUBMASK;
    // The companders negate a sample, which the lowest integer does not survive.
    const double lowest =
        samples == SF_FORMAT_ULAW || samples == SF_FORMAT_ALAW ? 1 - full_scale : -full_scale;
    integers_.resize(frames.size());
    std::ranges::transform(frames, integers_.begin(), [&](double sample) {
      return static_cast<int>(unit * std::clamp(std::rint(full_scale * sample), lowest, full_scale - 1));
    });
    written = sf_write_int(file_.get(), integers_.data(), std::ssize(integers_));
  }
  if (written != std::ssize(frames)) fail(sf_strerror(file_.get()));
}

void SoundWriter::commit() {
  if (const int error = sf_close(file_.release()); error != SF_ERR_NO_ERROR) fail(sf_error_number(error));
  if (sink_.error != 0) throw WriteError(path_, sink_.error);
  if (spool_) {
    std::rewind(spool_.get());
    std::string bytes(1 << 16, '\0');
    while (const std::size_t count = std::fread(bytes.data(), 1, bytes.size(), spool_.get())) {
      output_.write({bytes.data(), count});
    }
    if (std::ferror(spool_.get()) != 0) fail(std::strerror(errno));
  }
  output_.commit();
}

void SoundWriter::fail(const char* reason) const {
  if (sink_.error != 0) throw WriteError(path_, sink_.error);
  throw Error(fmt::format("Cannot write the sound. {}", reason),
              {.file = path_ == "-" ? "standard output" : path_});
}

}  // namespace thalweg::echo
