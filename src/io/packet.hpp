#pragma once
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <thalweg/base/ranks.hpp>

// Plain values as bytes, for `Ranks::gather`.
namespace thalweg {

class PacketWriter {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  std::string take() { return std::move(bytes_); }

 private:
  template <class T>
  void put(const T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
    } else {
      put(value.size());
      for (const auto& item : value) put(item);
    }
  }

  std::string bytes_;
};

/// Takes values out in the order in which they were put in.
class PacketReader {
 public:
  explicit PacketReader(std::string_view bytes) : bytes_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }

 private:
  template <class T>
  void get(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      std::memcpy(&value, bytes_.data(), sizeof value);
      bytes_.remove_prefix(sizeof value);
    } else {
      std::size_t size = 0;
      get(size);
      value.resize(size);
      for (auto& item : value) get(item);
    }
  }

  std::string_view bytes_;
};

/// The items of every rank, in the order of the ranks.
template <class T>
std::vector<T> gather_items(const Ranks& ranks, std::vector<T> own) {
  if (ranks.count() == 1) return own;
  PacketWriter writer;
  writer(own);
  std::vector<T> all;
  for (const std::string& bytes : ranks.gather(writer.take())) {
    PacketReader{bytes}(own);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

}  // namespace thalweg
