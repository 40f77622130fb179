#include <thalweg/io/file_path.hpp>

#include <sys/stat.h>

#include <charconv>
#include <filesystem>

namespace thalweg {
namespace {

namespace fs = std::filesystem;

constexpr int most_links = 40;

bool lists_descriptors(const fs::path& folder) {
  std::error_code absent;
  return folder == "/dev/fd" || folder == fs::canonical("/proc/self/fd", absent);
}

}  // namespace

std::string destination_of(const std::string& path) {
  std::error_code failed;
  fs::path place = fs::absolute(path, failed);
  for (int links = 0; links < most_links; ++links) {
    const fs::path folder = fs::canonical(place.parent_path(), failed);
    if (failed) break;
    place = folder / place.filename();
    // Such a link stands for a file that is open, with its own position, and not for a name.
    if (lists_descriptors(folder)) break;
    const fs::path target = fs::read_symlink(place, failed);
    if (failed) break;
    place = folder / target;
  }
  return place;
}

std::optional<int> descriptor_named(const std::string& path) {
  const fs::path place = destination_of(path);
  const std::string name = place.filename();
  int descriptor = 0;
  const auto [end, fault] = std::from_chars(name.data(), name.data() + name.size(), descriptor);
  if (fault != std::errc() || *end != '\0' || !lists_descriptors(place.parent_path())) return {};
  return descriptor;
}

bool same_file(const std::string& first, const std::string& second) {
  struct stat one{}, other{};
  if (stat(first.c_str(), &one) != 0 || stat(second.c_str(), &other) != 0)
    return !first.empty() && destination_of(first) == destination_of(second);
  return one.st_dev == other.st_dev && one.st_ino == other.st_ino && !S_ISCHR(one.st_mode) &&
         !S_ISSOCK(one.st_mode);
}

}  // namespace thalweg
