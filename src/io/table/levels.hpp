#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace thalweg::tables {

/// Numbers distinct texts in the order in which they come. A column of names or codes has millions, so
/// they lie end to end in one string, under a hash table with open addressing.
class Levels {
 public:
  std::size_t size() const { return ends_.size(); }

  std::string_view operator[](std::size_t index) const {
    const std::size_t begin = index == 0 ? 0 : ends_[index - 1];
    return {letters_.data() + begin, ends_[index] - begin};
  }

  /// Adds the text if it is new.
  std::size_t index_of(std::string_view text) {
    if (2 * size() >= slots_.size()) grow();
    const auto hash = hash_of(text);
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    for (; slots_[at].count != 0; at = (at + 1) & mask) {
      if (slots_[at].hash == hash && (*this)[slots_[at].count - 1] == text) return slots_[at].count - 1;
    }
    letters_ += text;
    ends_.push_back(letters_.size());
    slots_[at] = {hash, static_cast<std::uint32_t>(size())};
    return size() - 1;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t count = 0;  ///< The index plus one; 0 in a free slot.
  };

  // A word at a time; the last word may overlap the one before.
  static std::uint32_t hash_of(std::string_view text) {
    std::uint64_t hash = text.size();
    const auto mix = [&](std::size_t at, auto word) {
      std::memcpy(&word, text.data() + at, sizeof word);
      hash = (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15;
    };
    if (text.size() >= 8) {
      for (std::size_t at = 0; at + 8 < text.size(); at += 8) mix(at, std::uint64_t{});
      mix(text.size() - 8, std::uint64_t{});
    } else if (!text.empty()) {
      for (std::size_t i = 0; i < 7; ++i)
        hash = hash << 8 | static_cast<unsigned char>(text[std::min(i, text.size() - 1)]);
    }
    return static_cast<std::uint32_t>((hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9 >> 32);
  }

  void grow() {
    std::vector<Slot> old(slots_.empty() ? 16 : 2 * slots_.size());
    old.swap(slots_);
    const std::size_t mask = slots_.size() - 1;
    for (const Slot slot : old) {
      if (slot.count == 0) continue;
      std::size_t at = slot.hash & mask;
      while (slots_[at].count != 0) at = (at + 1) & mask;
      slots_[at] = slot;
    }
  }

  std::string letters_;
  std::vector<std::size_t> ends_;
  std::vector<Slot> slots_;
};

}  // namespace thalweg::tables
