#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace millrace {

// A string in 16 bytes. Up to 12 bytes lie inside it; a longer one keeps its first 4 and a pointer.
// All zeroes is the empty string.
class alignas(8) StringView {
 public:
  static constexpr size_t kInlineSize = 12;

  StringView() = default;
  // Does not copy a long `text`, which must outlive the view.
  explicit StringView(std::string_view text) : size_(static_cast<uint32_t>(text.size())) {
    // Both parts are worked out in registers. Small stores would stall a copy of the whole view.
    static_assert(std::endian::native == std::endian::little);
    const char* data = text.data();
    uint32_t head = 0;
    uint64_t tail = 0;
    if (size_ < sizeof head) {
      for (size_t i = 0; i < size_; ++i) head |= uint32_t{static_cast<uint8_t>(data[i])} << (8 * i);
    } else {
      head = Load<uint32_t>(data);
      tail = size_ > kInlineSize ? reinterpret_cast<uintptr_t>(data)
             : size_ >= 8        ? Load<uint64_t>(data + size_ - 8) >> (8 * (kInlineSize - size_))
                                 : uint64_t{Load<uint32_t>(data + size_ - 4)} >> (8 * (8 - size_));
    }
    std::memcpy(bytes_.data(), &head, sizeof head);
    std::memcpy(bytes_.data() + sizeof head, &tail, sizeof tail);
  }

  // Copies a long string's bytes to `place`, and refers to them there.
  void MoveTo(char* place) {
    view().copy(place, size_);
    std::memcpy(bytes_.data() + 4, static_cast<const void*>(&place), sizeof place);
  }

  size_t size() const { return size_; }
  bool is_inline() const { return size_ <= kInlineSize; }

  // A short string's bytes lie in this object, so a temporary has no view.
  std::string_view view() const& {
    const char* data = bytes_.data();
    if (!is_inline()) std::memcpy(static_cast<void*>(&data), bytes_.data() + 4, sizeof data);
    return {data, size_};
  }
  std::string_view view() const&& = delete;

  bool operator==(const StringView& other) const {
    const auto words = std::bit_cast<std::array<uint64_t, 2>>(*this);
    const auto others = std::bit_cast<std::array<uint64_t, 2>>(other);
    if (words[0] != others[0]) return false;
    return words[1] == others[1] || (!is_inline() && view() == other.view());
  }
  auto operator<=>(const StringView& other) const { return view() <=> other.view(); }

 private:
  template <typename Word>
  static Word Load(const char* bytes) {
    Word word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }

  uint32_t size_ = 0;
  std::array<char, kInlineSize> bytes_{};
};

static_assert(sizeof(StringView) == 16);

}  // namespace millrace
