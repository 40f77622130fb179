#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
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
    const auto hash = static_cast<std::uint32_t>(std::hash<std::string_view>{}(text));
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
