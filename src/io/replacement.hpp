#pragma once
#include <sys/stat.h>

#include <string>

#include <thalweg/base/function_ref.hpp>

namespace thalweg {

/// A new file in the folder where a path leads, which can take that path's place in one step. Until then it
/// has no name, so not even a kill leaves it behind; on a file system that cannot do that, it has a hidden
/// one. Every failure throws a WriteError.
class Replacement {
 public:
  /// `old` describes the file that is there, if any. The new one gets its owner and permissions.
  Replacement(const std::string& path, const struct stat* old);
  ~Replacement();
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;

  int descriptor() const { return descriptor_; }
  void put_in_place();

 private:
  void require_replaceable(const struct stat& old) const;
  /// Offers hidden names to `take` until it accepts one, or fails for another reason than that it exists.
  bool take_hidden_name(FunctionRef<bool(const char*)> take);
  void copy_permissions(const struct stat& old) const;

  std::string path_;
  std::string target_;
  std::string folder_;
  std::string hidden_name_;
  int descriptor_ = -1;
};

}  // namespace thalweg
