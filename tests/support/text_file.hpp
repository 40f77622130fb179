#pragma once
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace thalweg::testing {

/// A temporary file that holds a text.
class TextFile {
 public:
  explicit TextFile(std::string_view text) : path_(::testing::TempDir() + "thalweg-test-XXXXXX") {
    const int descriptor = mkstemp(path_.data());
    EXPECT_EQ(write(descriptor, text.data(), text.size()), std::ssize(text));
    close(descriptor);
  }
  ~TextFile() { std::remove(path_.c_str()); }
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace thalweg::testing
