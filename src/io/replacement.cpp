#include "io/replacement.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include <cerrno>
#include <cstdio>
#include <filesystem>

#include <thalweg/io/file_path.hpp>
#include <thalweg/io/output_file.hpp>

namespace thalweg {
namespace {

#ifdef __linux__

int open_nameless(const std::string& folder, mode_t mode) {
  // Only through that folder can it be given a name later.
  if (access("/proc/self/fd", X_OK) != 0) return -1;
  return open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
}

bool is_mounted(const std::string& file) {
  struct statx status{};
  return statx(AT_FDCWD, file.c_str(), 0, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

void copy_access_list(const std::string& from, int to) {
  constexpr const char* name = "system.posix_acl_access";
  std::string list(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(from.c_str(), name, list.data(), list.size());
  size > 0 ? fsetxattr(to, name, list.data(), size, 0) : fremovexattr(to, name);
}

#else

int open_nameless(const std::string& /*folder*/, mode_t /*mode*/) { return -1; }
bool is_mounted(const std::string& /*file*/) { return false; }
void copy_access_list(const std::string& /*from*/, int /*to*/) {}

#endif

}  // namespace

Replacement::Replacement(const std::string& path, const struct stat* old)
    : path_(path), target_(destination_of(path)), folder_(std::filesystem::path(target_).parent_path()) {
  if (old != nullptr) require_replaceable(*old);
  const mode_t mode = old != nullptr ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  descriptor_ = open_nameless(folder_, mode);
  const auto create = [&](const char* name) {
    descriptor_ = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    return descriptor_ >= 0;
  };
  if (descriptor_ < 0 && !take_hidden_name(create))
    throw WriteError(path_, errno, old != nullptr ? "A file is replaced by a new one in its folder." : "");
  if (old != nullptr) copy_permissions(*old);
}

Replacement::~Replacement() {
  close(descriptor_);
  if (!hidden_name_.empty()) unlink(hidden_name_.c_str());
}

// The system would only tell at the end, when the work is done.
void Replacement::require_replaceable(const struct stat& old) const {
  if (access(target_.c_str(), W_OK) != 0) throw WriteError(path_, errno);
  if (is_mounted(target_))
    throw WriteError(path_, EBUSY, "A mounted file cannot be replaced safely. Mount its folder instead.");
  struct stat folder{};
  const uid_t user = geteuid();
  if (stat(folder_.c_str(), &folder) == 0 && (folder.st_mode & S_ISVTX) != 0 && user != 0 &&
      user != old.st_uid && user != folder.st_uid) {
    throw WriteError(path_, EPERM, "In this folder, only a file's owner may replace it.");
  }
}

bool Replacement::take_hidden_name(FunctionRef<bool(const char*)> take) {
  for (int attempt = 0;; ++attempt) {
    hidden_name_ = fmt::format("{}/.thalweg-{}-{}.tmp", folder_, getpid(), attempt);
    if (take(hidden_name_.c_str())) return true;
    hidden_name_.clear();
    if (errno != EEXIST) return false;
  }
}

// Some file systems have no owners or modes, so a refusal is no error.
void Replacement::copy_permissions(const struct stat& old) const {
  const bool same_group = fchown(descriptor_, old.st_uid, old.st_gid) == 0 ||
                          fchown(descriptor_, static_cast<uid_t>(-1), old.st_gid) == 0;
  copy_access_list(target_, descriptor_);
  // Another group gets no more than everybody had.
  const mode_t group = same_group ? S_IRWXG : (old.st_mode & S_IRWXO) << 3;
  fchmod(descriptor_, old.st_mode & (S_IRWXU | group | S_IRWXO));
}

void Replacement::put_in_place() {
  const std::string open_file = fmt::format("/proc/self/fd/{}", descriptor_);
  const auto link = [&](const char* name) {
    return linkat(AT_FDCWD, open_file.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
  };
  if (fsync(descriptor_) != 0 || (hidden_name_.empty() && !take_hidden_name(link)) ||
      std::rename(hidden_name_.c_str(), target_.c_str()) != 0) {
    throw WriteError(path_, errno);
  }
  hidden_name_.clear();
}

}  // namespace thalweg
