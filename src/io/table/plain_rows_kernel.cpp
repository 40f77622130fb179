#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

#include "io/table/plain_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/table/plain_rows_kernel.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace thalweg::tables::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Byte = std::uint8_t;
using Bits = std::uint64_t;

/// The bytes around the text, and in one step of `find_bounds`.
constexpr std::size_t margin = 64;

/// A bit for each byte that is this letter.
template <class D>
HWY_INLINE Bits places_of(char letter, D d, hn::Vec<D> bytes) {
  Bits bits = 0;
  hn::StoreMaskBits(d, hn::Eq(bytes, hn::Set(d, static_cast<Byte>(letter))), reinterpret_cast<Byte*>(&bits));
  return bits;
}

struct Marks {
  Bits separators = 0;
  Bits line_ends = 0;
  Bits quotes = 0;
};

HWY_INLINE Marks marks_in(const char* text, char separator) {
  const hn::CappedTag<Byte, margin> d;
  Marks marks;
  for (std::size_t i = 0; i < margin; i += hn::Lanes(d)) {
    const auto bytes = hn::LoadU(d, reinterpret_cast<const Byte*>(text) + i);
    marks.separators |= places_of(separator, d, bytes) << i;
    marks.line_ends |= (places_of('\n', d, bytes) | places_of('\r', d, bytes)) << i;
    marks.quotes |= places_of('"', d, bytes) << i;
  }
  return marks;
}

/// Lists the separators and line ends outside quotes, and counts the latter. Returns how many it listed, or 0
/// if the quotes are not plain. A running parity marks what is quoted (Langdale and Lemire, 2019).
std::size_t find_bounds(std::string_view text, char separator, std::uint32_t* bounds,
                        std::size_t& line_ends) {
  std::size_t count = 0, lines = 0;
  Bits inside = 0, ends = Bits{1} << 63, closing = 0;
  for (std::size_t at = margin; at + margin < text.size(); at += margin) {
    const Marks marks = marks_in(&text[at], separator);
    const Bits was_inside = 0 - (inside >> 63), had_ended = ends >> 63, had_closed = closing >> 63;
    inside = marks.quotes;
    for (int shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
    inside ^= was_inside;
    ends = (marks.separators & ~inside) | marks.line_ends;
    closing = marks.quotes & ~inside;
    const Bits opens_late = marks.quotes & inside & ~(ends << 1 | had_ended);
    const Bits closes_early = (closing << 1 | had_closed) & ~ends;
    if ((opens_late | closes_early | (marks.line_ends & inside)) != 0) return 0;
    lines += std::popcount(marks.line_ends);
    // Twelve at a time, needed or not, since a loop of exactly as many turns would be mispredicted.
    std::uint32_t* out = bounds + count;
    count += std::popcount(ends);
    for (Bits left = ends; left != 0; out += 12) {
      for (int i = 0; i < 12; ++i, left &= left - 1) {
        out[i] = static_cast<std::uint32_t>(at + std::countr_zero(left));
        asm volatile("");  // Keeps the compiler from gathering these into a vector, which is slower.
      }
    }
  }
  line_ends = lines;
  return count;
}

std::size_t leave_all(std::size_t rows, std::uint32_t* rows_left) {
  std::iota(rows_left, rows_left + rows, 0);
  return rows;
}

#if HWY_TARGET == HWY_SCALAR
std::size_t read_short_numbers(PlainRows::Cells cells, const Lane& /*lane*/, double* /*values*/,
                               std::uint32_t* rows_left) {
  return leave_all(cells.rows, rows_left);
}
#else
constexpr std::size_t longest = PlainRows::longest_number;

/// By the length of a number that ends a vector, or by the place of its mark, which is 16 if it has none.
struct Lookup {
  alignas(64) std::array<Byte, longest> own_bytes{};
  std::array<Byte, longest> without_mark{};
  std::array<double, 2> divisors{1, -1};
};

constexpr std::array<Lookup, longest + 1> lookups = [] {
  std::array<Lookup, longest + 1> all;
  for (std::size_t n = 0; n <= longest; ++n) {
    for (std::size_t i = 0; i < longest; ++i) {
      all[n].own_bytes[i] = i + n >= longest ? 0xff : 0;
      all[n].without_mark[i] = static_cast<Byte>(n < longest && i <= n ? i - 1 : i);
      for (double& divisor : all[n].divisors) divisor *= i > n ? 10 : 1;
    }
  }
  return all;
}();

/// Numbers wait here as digits, so that several can be converted at once.
struct Batch {
  static constexpr std::size_t room = 64;
  static constexpr std::size_t spare = 4;

  alignas(64) Bits digits[2 * (room + spare)];
  alignas(64) double divisors[room + spare];
};

/// Returns whether the cell is a short number. `place` is that of its mark.
HWY_INLINE bool take_digits(std::string_view cell, char mark, std::size_t& place, Batch& batch,
                            std::size_t at) {
  const hn::Full128<Byte> d;
  const std::size_t negative = *cell.data() == '-', size = cell.size() - negative;
  const auto own = hn::Load(d, lookups[std::min(size, longest)].own_bytes.data());
  const auto bytes =
      hn::And(own, hn::Xor(hn::LoadU(d, reinterpret_cast<const Byte*>(cell.data()) + cell.size() - longest),
                           hn::Set(d, '0')));
  place = std::countr_zero(places_of(static_cast<char>(mark ^ '0'), d, bytes) | Bits{1} << longest);
  const auto digits = hn::TableLookupBytesOr0(bytes, hn::Load(d, lookups[place].without_mark.data()));
  hn::Store(digits, d, reinterpret_cast<Byte*>(&batch.digits[2 * at]));
  batch.divisors[at] = lookups[place].divisors[negative];
  const bool only_digits = hn::AllTrue(d, hn::Eq(hn::Min(digits, hn::Set(d, 9)), digits));
  return only_digits && size <= longest && size > (place < longest ? 1U : 0U);
}

// Neighbours join into twos, fours and the eight, which then fills the low bits of 2^52.
template <class V>
HWY_INLINE auto value_of(V eight_digits) {
  const hn::DFromV<V> d64;
  const hn::Repartition<std::uint16_t, decltype(d64)> d16;
  const hn::Repartition<std::uint32_t, decltype(d64)> d32;
  const hn::Repartition<double, decltype(d64)> d;
  const auto twos = hn::ShiftRight<8>(hn::Mul(hn::BitCast(d16, eight_digits), hn::Set(d16, 10 << 8 | 1)));
  const auto fours = hn::ShiftRight<16>(hn::Mul(hn::BitCast(d32, twos), hn::Set(d32, 100 << 16 | 1)));
  const auto eight =
      hn::Add(hn::MulEven(fours, hn::Set(d32, 10'000)), hn::ShiftRight<32>(hn::BitCast(d64, fours)));
  return hn::Sub(hn::Or(hn::BitCast(d, eight), hn::Set(d, 0x1p52)), hn::Set(d, 0x1p52));
}

// Beside a mark there is room for 15 digits, so only the division rounds, as in `short_decimal::scan`.
// With 16 digits only the sum does.
HWY_INLINE void convert(Batch& batch, std::size_t count, double* values) {
  const hn::CappedTag<double, Batch::spare> d;
  const hn::RebindToUnsigned<decltype(d)> d64;
  for (std::size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::Vec<decltype(d64)> high, low;
    hn::LoadInterleaved2(d64, &batch.digits[2 * i], high, low);
    const auto whole = hn::MulAdd(value_of(high), hn::Set(d, 1e8), value_of(low));
    hn::Store(hn::Div(whole, hn::Load(d, &batch.divisors[i])), d, &batch.divisors[i]);
  }
  std::copy_n(batch.divisors, count, values);
}

template <Fit known>
HWY_INLINE std::size_t read_knowing(PlainRows::Cells cells, char mark, double* values,
                                    std::uint32_t* rows_left) {
  const Lane lane{.known = known, .decimal_mark = mark};
  std::size_t left = 0;
  Batch batch;
  for (std::size_t first = 0; first < cells.rows; first += Batch::room) {
    const std::size_t count = std::min(Batch::room, cells.rows - first);
    for (std::size_t i = 0, place = 0; i < count; ++i) {
      const std::string_view cell = cells.raw(first + i);
      if (!take_digits(cell, mark, place, batch, i) || lane.could_learn_from(cell, place < longest))
          [[unlikely]]
        rows_left[left++] = static_cast<std::uint32_t>(first + i);
    }
    // The last vector is filled up.
    std::fill_n(&batch.digits[2 * count], 2 * Batch::spare, 0);
    std::fill_n(&batch.divisors[count], Batch::spare, 1);
    convert(batch, count, values + first);
  }
  return left;
}

std::size_t read_short_numbers(PlainRows::Cells cells, const Lane& lane, double* values,
                               std::uint32_t* rows_left) {
  // A column that was written with every digit is not worth the try.
  if (cells.raw(0).size() > longest + 1 && cells.raw(cells.rows - 1).size() > longest + 1)
    return leave_all(cells.rows, rows_left);
  if (lane.known == both_alike) return read_knowing<both_alike>(cells, lane.decimal_mark, values, rows_left);
  if (lane.known == both_unlike)
    return read_knowing<both_unlike>(cells, lane.decimal_mark, values, rows_left);
  return read_knowing<first_only>(cells, lane.decimal_mark, values, rows_left);
}
#endif

}  // namespace thalweg::tables::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace thalweg::tables {

HWY_EXPORT(find_bounds);
HWY_EXPORT(read_short_numbers);

std::size_t PlainRows::cut(std::string_view lines) {
  using HWY_NAMESPACE::margin;
  constexpr std::size_t most_bytes = 8 << 20;
  const bool one_letter = !is_spaces(separator_) && separator_ != no_separator;
  if (std::endian::native != std::endian::little || !one_letter || lines.size() > most_bytes) return 0;
  text_.assign(margin, '0').append(lines).append(margin, '0');
  if (bounds_.size() < text_.size()) bounds_.resize(text_.size());
  bounds_[0] = margin - 1;
  stride_ = width_ + (lines.ends_with("\r\n") ? 1 : 0);
  std::size_t line_ends = 0;
  const std::size_t bounds = HWY_DYNAMIC_DISPATCH(find_bounds)(text_, separator_, &bounds_[1], line_ends);
  rows_ = bounds / stride_;
  return rows_are_full(bounds, line_ends) ? rows_ : 0;
}

bool PlainRows::rows_are_full(std::size_t bounds, std::size_t line_ends) {
  const bool pairs = stride_ > width_;
  if (bounds != rows_ * stride_ || line_ends != rows_ * (pairs ? 2 : 1)) return false;
  for (std::size_t first = 0; first < bounds; first += stride_) {
    const char* begin = &text_[bounds_[first] + 1];
    const char* stop = &text_[bounds_[first + width_]];
    if (pairs ? stop[0] != '\r' || stop[1] != '\n' : !is_line_end(*stop)) return false;
    const bool may_be_empty = *begin <= '"' || *begin == separator_;
    if (may_be_empty && Splitter({begin, stop + 1}, separator_, 0).skip_empty_row() > 0) return false;
  }
  return true;
}

std::span<const std::uint32_t> PlainRows::read_numbers(const Cells& cells, const Lane& lane, double* values) {
  if (rows_left_.size() < rows_) rows_left_.resize(rows_);
  return {rows_left_.data(),
          HWY_DYNAMIC_DISPATCH(read_short_numbers)(cells, lane, values, rows_left_.data())};
}

}  // namespace thalweg::tables
#endif
