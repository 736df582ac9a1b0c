#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "runtime/data/byte_run.h"

// Quick ways through the commonest JSON. None of them fails: what it does not recognise is left to
// JsonCursor. They load whole words, so the text must be padded as that of a RecordBlock is.
namespace millrace {

// The bytes from a '{' or ',' up to the value of the key that follows, ready for a quick comparison.
class JsonKeyPattern {
 public:
  void Assign(std::string_view text) {
    size_ = text.size();
    head_mask_ = (1U << text.copy(head_.data(), head_.size())) - 1;
    tail_ = text.substr(std::min(size_, head_.size()));
  }

  size_t size() const { return size_; }
  // Whether the text starts with it, and goes on.
  bool Begins(const char* text, const char* end) const {
    if ((ByteRun(text).Equal(ByteRun(head_.data())) & head_mask_) != head_mask_) return false;
    if (size_ >= static_cast<size_t>(end - text)) return false;
    return size_ <= head_.size() || std::string_view(text + head_.size(), tail_.size()) == tail_;
  }

 private:
  std::array<char, ByteRun::kSize> head_{};
  uint32_t head_mask_ = 0;
  size_t size_ = SIZE_MAX;
  std::string tail_;
};

// The first quote, backslash or byte beyond ASCII. If there is none before `end`, some place from `end` on.
inline const char* FindEndOfPlainText(const char* text, const char* end) {
  for (; text < end; text += 2 * ByteRun::kSize) {
    const uint32_t stops = ByteRun(text).EitherOrNonAscii('"', '\\') |
                           uint32_t{ByteRun(text + ByteRun::kSize).EitherOrNonAscii('"', '\\')}
                               << ByteRun::kSize;
    if (stops != 0) return text + std::countr_zero(stops);
  }
  return text;
}

// The first 16 digits or fewer of some text. It has no loop whose length the processor would have to guess.
class LeadingDigits {
 public:
  explicit LeadingDigits(const char* text) : first_(Load(text)), count_(CountIn(first_)) {
    if (count_ < 8) return;
    second_ = Load(text + 8);
    count_ += CountIn(second_);
  }

  size_t count() const { return count_; }
  // JSON allows no leading zero.
  bool is_number() const { return count_ == 1 || (count_ > 1 && (first_ & 0xFF) != 0); }
  // Only of a number.
  int64_t value() const {
    static constexpr std::array<int64_t, 9> kScales = {1,       10,        100,        1000,       10'000,
                                                       100'000, 1'000'000, 10'000'000, 100'000'000};
    if (count_ <= 8) return ValueOf(first_, count_);
    return ValueOf(first_, 8) * kScales[count_ - 8] + ValueOf(second_, count_ - 8);
  }

 private:
  // Turns each digit into its value, and any other byte into 10 or more.
  static uint64_t Load(const char* text) {
    static_assert(std::endian::native == std::endian::little);
    uint64_t word = 0;
    std::memcpy(&word, text, sizeof word);
    return word ^ 0x3030'3030'3030'3030;
  }
  static size_t CountIn(uint64_t word) {
    return std::countr_zero(((word + 0x7676'7676'7676'7676) | word) & 0x8080'8080'8080'8080) / 8;
  }
  static int64_t ValueOf(uint64_t word, size_t digits) {
    word <<= 64 - 8 * digits;
    word = (word * 10 + (word >> 8)) & 0x00FF'00FF'00FF'00FF;
    word = (word * 100 + (word >> 16)) & 0x0000'FFFF'0000'FFFF;
    return static_cast<uint32_t>(word * 10'000 + (word >> 32));
  }

  uint64_t first_;
  uint64_t second_ = 0;
  size_t count_;
};

}  // namespace millrace
