#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace millrace {

// Tests many bytes at once, in whichever vector instructions the target has.
class ByteRun {
 public:
  static constexpr size_t kSize = 16;
  using Mask = uint16_t;  // The lowest bit is for the first byte.

  // Loads kSize bytes.
  explicit ByteRun(const char* bytes) { std::memcpy(&bytes_, bytes, kSize); }

  // Of fewer than kSize bytes, and then zeroes. Two overlapping loads cover any length without a call.
  static ByteRun OfShort(std::string_view text) {
    static_assert(std::endian::native == std::endian::little);
    const size_t size = text.size();
    std::array<uint64_t, 2> words{};
    if (size > 8) {
      words = {Load<uint64_t>(text, 0), Load<uint64_t>(text, size - 8) >> (8 * (kSize - size))};
    } else if (size >= 4) {
      words[0] = Load<uint32_t>(text, 0) | Load<uint32_t>(text, size - 4) << (8 * (size - 4));
    } else {
      for (size_t i = 0; i < size; ++i) words[0] |= Load<uint8_t>(text, i) << (8 * i);
    }
    return ByteRun(reinterpret_cast<const char*>(words.data()));
  }

  Mask Equal(char byte) const { return MaskOf(bytes_ == static_cast<int8_t>(byte)); }
  Mask Equal(const ByteRun& other) const { return MaskOf(bytes_ == other.bytes_); }
  // Compares bytes as signed numbers, so those beyond ASCII are the lowest.
  Mask Between(int8_t low, int8_t high) const { return MaskOf((bytes_ >= low) & (bytes_ <= high)); }
  Mask EitherOrNonAscii(char one, char other) const {
    return MaskOf(((bytes_ == static_cast<int8_t>(one)) | (bytes_ == static_cast<int8_t>(other)) | bytes_) <
                  0);
  }

 private:
  using Bytes = int8_t __attribute__((ext_vector_type(kSize)));
  using Bits = bool __attribute__((ext_vector_type(kSize)));

  template <typename Word>
  static uint64_t Load(std::string_view text, size_t offset) {
    Word word = 0;
    std::memcpy(&word, &text[offset], sizeof word);
    return word;
  }
  static Mask MaskOf(auto results) { return std::bit_cast<Mask>(__builtin_convertvector(results, Bits)); }

  Bytes bytes_;
};

// Calls `visit(offset, found)` for successive parts of a text, until it returns false. `found` is what
// `test(run)` gave, with the lowest bit for the byte at `offset`. It reads nothing outside the text.
template <typename Test, typename Visit>
[[gnu::always_inline]] inline void ScanBytes(std::string_view text, Test test, Visit visit) {
  if (text.size() < ByteRun::kSize) {
    visit(size_t{0}, test(ByteRun::OfShort(text)) & ((1U << text.size()) - 1));
    return;
  }
  const size_t last = text.size() - ByteRun::kSize;
  size_t offset = 0;
  for (; offset < last; offset += ByteRun::kSize) {
    if (!visit(offset, uint32_t{test(ByteRun(text.data() + offset))})) return;
  }
  visit(offset, uint32_t{test(ByteRun(text.data() + last))} >> (offset - last));
}

// How many bytes of the text lie between the two, as ByteRun::Between has it.
inline size_t CountBytesBetween(std::string_view text, int8_t low, int8_t high) {
  size_t count = 0;
  ScanBytes(
      text, [=](const ByteRun& run) { return run.Between(low, high); },
      [&](size_t /*offset*/, uint32_t found) {
        count += std::popcount(found);
        return true;
      });
  return count;
}

}  // namespace millrace
