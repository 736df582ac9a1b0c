#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace millrace {

// Neighbouring records mostly lie in the same minute. This remembers the last one, so that of a timestamp
// like "2024-01-31 23:59:58" or "2024-01-31 23:59:58.123" only the seconds need reading. Times are in
// microseconds.
class RecentMinute {
 public:
  // Nothing for text of another minute or another form.
  std::optional<int64_t> Read(std::string_view text) const {
    const int64_t within = WithinMinute(text);
    if (within < 0 || !start_ || std::memcmp(text.data(), text_.data(), text_.size()) != 0)
      return std::nullopt;
    return *start_ + within;
  }

  // `time` is what the text means.
  void Remember(std::string_view text, int64_t time) {
    const int64_t within = WithinMinute(text);
    if (within < 0 || text[kHourEnd] != ':') return;
    text.copy(text_.data(), text_.size());
    start_ = time - within;
  }

 private:
  static constexpr size_t kHourEnd = 13;
  static constexpr size_t kMinuteEnd = 16;
  static constexpr size_t kSecondEnd = 19;
  static constexpr size_t kMillisEnd = 23;

  // Negative for another form.
  static int64_t WithinMinute(std::string_view text) {
    if ((text.size() != kMillisEnd && text.size() != kSecondEnd) || text[kMinuteEnd] != ':') return -1;
    const auto digit = [&](size_t at) -> int64_t { return static_cast<uint8_t>(text[at] - '0'); };
    if (digit(17) > 5 || digit(18) > 9) return -1;
    const int64_t seconds = digit(17) * 10 + digit(18);
    if (text.size() == kSecondEnd) return seconds * 1'000'000;
    if (text[kSecondEnd] != '.' || digit(20) > 9 || digit(21) > 9 || digit(22) > 9) return -1;
    return (seconds * 1000 + digit(20) * 100 + digit(21) * 10 + digit(22)) * 1000;
  }

  std::array<char, kMinuteEnd> text_{};
  std::optional<int64_t> start_;
};

}  // namespace millrace
