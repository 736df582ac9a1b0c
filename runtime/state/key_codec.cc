#include "runtime/state/key_codec.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <string>

#include "runtime/data/byte_run.h"
#include "runtime/state/bytes.h"

namespace millrace {
namespace {

// Each value starts with a tag. A list ends with the lowest, so it sorts before any list that it begins.
constexpr char kListEndTag = 0;
constexpr char kNullTag = 1;
constexpr char kValueTag = 2;

constexpr uint64_t kKeySignBit = uint64_t{1} << 63;

// The encoding of one layout's values, after the tag.
template <typename T>
struct OrderedForm;

template <>
struct OrderedForm<bool> {
  static size_t Size(bool /*value*/) { return 1; }
  static void Write(bool value, char*& to) { *to++ = static_cast<char>(value); }
  static void Read(const char*& from, Column& column) { column.Append<bool>(*from++ != 0); }
};

void WriteBigEndian(uint64_t word, char*& to) { WriteRaw(__builtin_bswap64(word), to); }
uint64_t ReadBigEndian(const char*& from) { return __builtin_bswap64(ReadRaw<uint64_t>(from)); }

template <>
struct OrderedForm<int64_t> {
  static size_t Size(int64_t value) { return sizeof value; }
  static void Write(int64_t value, char*& to) { WriteBigEndian(value ^ kKeySignBit, to); }
  static void Read(const char*& from, Column& column) {
    column.Append<int64_t>(ReadBigEndian(from) ^ kKeySignBit);
  }
};

template <>
struct OrderedForm<Int128> {
  static size_t Size(Int128 value) { return sizeof value; }
  static void Write(Int128 value, char*& to) {
    WriteBigEndian(static_cast<uint64_t>(value >> 64) ^ kKeySignBit, to);
    WriteBigEndian(static_cast<uint64_t>(value), to);
  }
  static void Read(const char*& from, Column& column) {
    const UInt128 high = ReadBigEndian(from) ^ kKeySignBit;
    column.Append<Int128>(static_cast<Int128>(high << 64 | ReadBigEndian(from)));
  }
};

template <>
struct OrderedForm<double> {
  static size_t Size(double value) { return sizeof value; }
  static void Write(double value, char*& to) {
    constexpr uint64_t kPositiveNan = 0x7ff8'0000'0000'0000;
    const uint64_t bits =
        std::isnan(value) ? kPositiveNan : std::bit_cast<uint64_t>(value == 0 ? 0.0 : value);
    WriteBigEndian((bits & kKeySignBit) != 0 ? ~bits : bits | kKeySignBit, to);
  }
  static void Read(const char*& from, Column& column) {
    const uint64_t word = ReadBigEndian(from);
    column.Append<double>(std::bit_cast<double>((word & kKeySignBit) != 0 ? word ^ kKeySignBit : ~word));
  }
};

// A zero byte ends a string. So that none occurs inside, byte 0 becomes 1 1 and byte 1 becomes 1 2.
template <>
struct OrderedForm<StringView> {
  static constexpr char kEscape = 1;

  static bool IsLow(char byte) { return static_cast<unsigned char>(byte) <= kEscape; }
  static size_t CountLow(std::string_view text) { return CountBytesBetween(text, 0, kEscape); }

  static size_t Size(const StringView& value) { return value.size() + CountLow(value.view()) + 1; }
  static void Write(const StringView& value, char*& to) {
    const std::string_view text = value.view();
    const size_t copied = CountLow(text) > 0 ? 0 : text.copy(to, text.size());
    char* next = to + copied;
    for (char byte : text.substr(copied)) {
      if (IsLow(byte)) [[unlikely]] {
        *next++ = kEscape;
        ++byte;
      }
      *next++ = byte;
    }
    *next++ = 0;
    to = next;
  }
  static void Read(const char*& from, Column& column) {
    const std::string_view escaped(from);
    from += escaped.size() + 1;
    if (escaped.find(kEscape) == std::string_view::npos) return column.AppendString(escaped);
    std::string text;
    for (size_t i = 0; i < escaped.size(); ++i) {
      text += escaped[i] == kEscape ? static_cast<char>(escaped[++i] - 1) : escaped[i];
    }
    column.AppendString(text);
  }
};

void AddKeySizes(const Column& column, RowIndexes rows, size_t* sizes);
void WriteKeyColumn(const Column& column, RowIndexes rows, char** cursors);

// Calls `visit(child, rows)` for each field or element of a nested value.
template <typename Visit>
void ForEachKeyPart(const Column& column, uint32_t row, Visit&& visit) {
  if (column.type().layout() == Layout::kStruct) {
    for (size_t field = 0; field < column.type().fields().size(); ++field) {
      visit(column.child(field), RowIndexes(&row, 1));
    }
    return;
  }
  const ListRange list = column.values<ListRange>()[row];
  for (uint32_t item = list.offset; item < list.offset + list.size; ++item) {
    visit(column.child(0), RowIndexes(&item, 1));
  }
}

// Adds the size of the encoding of `rows[i]` to `sizes[i]`.
void AddKeySizes(const Column& column, RowIndexes rows, size_t* sizes) {
  if (!column.type().is_nested()) {
    return VisitScalarLayout(column.type().layout(), [&]<typename T> {
      const std::span<const T> values = column.values<T>();
      for (size_t i = 0; i < rows.size(); ++i) {
        sizes[i] += column.IsNull(rows[i]) ? 1 : 1 + OrderedForm<T>::Size(values[rows[i]]);
      }
    });
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    ++sizes[i];
    if (column.IsNull(rows[i])) continue;
    ForEachKeyPart(column, rows[i],
                   [&](const Column& part, RowIndexes at) { AddKeySizes(part, at, &sizes[i]); });
    if (column.type().layout() == Layout::kList) ++sizes[i];
  }
}

// Returns whether a value has to follow.
bool WriteKeyTag(const Column& column, size_t row, char*& to) {
  const bool is_null = column.IsNull(row);
  *to++ = is_null ? kNullTag : kValueTag;
  return !is_null;
}

void WriteKeyColumn(const Column& column, RowIndexes rows, char** cursors) {
  if (!column.type().is_nested()) {
    return VisitScalarLayout(column.type().layout(), [&]<typename T> {
      const std::span<const T> values = column.values<T>();
      for (size_t i = 0; i < rows.size(); ++i) {
        if (WriteKeyTag(column, rows[i], cursors[i])) OrderedForm<T>::Write(values[rows[i]], cursors[i]);
      }
    });
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!WriteKeyTag(column, rows[i], cursors[i])) continue;
    ForEachKeyPart(column, rows[i],
                   [&](const Column& part, RowIndexes at) { WriteKeyColumn(part, at, &cursors[i]); });
    if (column.type().layout() == Layout::kList) *cursors[i]++ = kListEndTag;
  }
}

void DecodeNestedKey(const char*& key, Column& column) {
  if (*key++ == kNullTag) return column.AppendNull();
  if (column.type().layout() == Layout::kStruct) {
    for (size_t field = 0; field < column.type().fields().size(); ++field) {
      DecodeKeyColumn({&key, 1}, column.mutable_child(field));
    }
    return column.AppendStruct();
  }
  const size_t offset = column.child(0).size();
  while (*key != kListEndTag) DecodeKeyColumn({&key, 1}, column.mutable_child(0));
  ++key;
  column.AppendList(offset);
}

}  // namespace

void KeyEncoder::Encode(std::span<const Column* const> columns, RowIndexes rows) {
  starts_.assign(rows.size() + 1, 0);
  for (const Column* column : columns) AddKeySizes(*column, rows, starts_.data() + 1);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  bytes_.resize(starts_.back());
  cursors_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) cursors_[i] = bytes_.data() + starts_[i];
  for (const Column* column : columns) WriteKeyColumn(*column, rows, cursors_.data());
}

void DecodeKeyColumn(std::span<const char*> keys, Column& column) {
  if (column.type().is_nested()) {
    for (const char*& key : keys) DecodeNestedKey(key, column);
    return;
  }
  VisitScalarLayout(column.type().layout(), [&]<typename T> {
    for (const char*& key : keys) {
      if (*key++ == kNullTag) {
        column.AppendNull();
      } else {
        OrderedForm<T>::Read(key, column);
      }
    }
  });
}

}  // namespace millrace
