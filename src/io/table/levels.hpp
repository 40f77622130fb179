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
  std::size_t size() const { return entries_.size(); }

  std::string_view operator[](std::size_t index) const {
    return {letters_.data() + entries_[index].begin, entries_[index].key.size};
  }

  /// Adds the text if it is new.
  [[gnu::always_inline]] std::size_t index_of(std::string_view text) {
    if (size() == capacity_) grow();
    const Key key = key_of(text);
    const std::uint32_t hash = hash_of(key, text);
    const std::size_t mask = slots_.size() - 1;
    std::size_t at = hash & mask;
    for (; slots_[at].count != 0; at = (at + 1) & mask) {
      const std::size_t index = slots_[at].count - 1;
      if (slots_[at].hash == hash && entries_[index].key == key && (key.size <= 16 || (*this)[index] == text))
        return index;
    }
    add(key, text);
    slots_[at] = {hash, static_cast<std::uint32_t>(size())};
    return size() - 1;
  }

 private:
  /// Both ends of a text, which are all of it up to 16 bytes.
  struct Key {
    std::uint64_t head = 0;
    std::uint64_t tail = 0;
    std::size_t size = 0;

    bool operator==(const Key&) const = default;
  };

  struct Entry {
    Key key;
    std::size_t begin = 0;
  };

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t count = 0;  ///< The index plus one; 0 in a free slot.
  };

  template <class Word>
  static std::uint64_t word_at(std::string_view text, std::size_t at) {
    Word word = 0;
    std::memcpy(&word, text.data() + at, sizeof word);
    return word;
  }

  // Words that overlap spare a loop over the bytes, whose end would be mispredicted.
  static Key key_of(std::string_view text) {
    const std::size_t size = text.size();
    if (size >= 8) return {word_at<std::uint64_t>(text, 0), word_at<std::uint64_t>(text, size - 8), size};
    if (size < 2) return {size == 0 ? 0 : word_at<std::uint8_t>(text, 0), 0, size};
    const auto pair = [&](std::size_t at) { return word_at<std::uint16_t>(text, at); };
    const std::size_t last = size - 2;
    return {pair(0) | pair((last + 1) / 3) << 16, pair(last - (last + 1) / 3) | pair(last) << 16, size};
  }

  static std::uint32_t hash_of(const Key& key, std::string_view text) {
    std::uint64_t hash = key.size;
    const auto mix = [&](std::uint64_t word) { hash = (hash ^ (hash >> 29) ^ word) * 0x9e3779b97f4a7c15; };
    mix(key.head);
    for (std::size_t at = 8; at + 8 < key.size; at += 8) mix(word_at<std::uint64_t>(text, at));
    mix(key.tail);
    return static_cast<std::uint32_t>((hash ^ (hash >> 32)) * 0xbf58476d1ce4e5b9 >> 32);
  }

  [[gnu::noinline]] void add(const Key& key, std::string_view text) {
    entries_.push_back({key, letters_.size()});
    letters_ += text;
  }

  // A small table is kept nearly empty, as each collision costs a mispredicted branch.
  [[gnu::noinline]] void grow() {
    std::vector<Slot> old(slots_.empty() ? 64 : 2 * slots_.size());
    old.swap(slots_);
    capacity_ = slots_.size() / (slots_.size() <= 8192 ? 16 : 2);
    const std::size_t mask = slots_.size() - 1;
    for (const Slot slot : old) {
      if (slot.count == 0) continue;
      std::size_t at = slot.hash & mask;
      while (slots_[at].count != 0) at = (at + 1) & mask;
      slots_[at] = slot;
    }
  }

  std::string letters_;
  std::vector<Entry> entries_;
  std::vector<Slot> slots_;
  std::size_t capacity_ = 0;
};

}  // namespace thalweg::tables
