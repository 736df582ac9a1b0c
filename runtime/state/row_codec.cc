#include "runtime/state/row_codec.h"

#include <array>
#include <bit>
#include <numeric>

#include "runtime/state/bytes.h"

// Each value starts with a byte: 0 for NULL, and otherwise one more than a count. For an integer that counts
// the bytes that follow, for a string its bytes and for a list its elements; a count of 254 or more follows
// in four bytes.
namespace millrace {
namespace {

constexpr uint8_t kNullMark = 0;
constexpr uint8_t kLongCountMark = 255;

size_t CountSize(size_t count) { return count + 1 < kLongCountMark ? 1 : 1 + sizeof(uint32_t); }

void WriteCount(size_t count, char*& to) {
  const bool is_short = CountSize(count) == 1;
  WriteRaw<uint8_t>(is_short ? count + 1 : kLongCountMark, to);
  if (!is_short) WriteRaw<uint32_t>(count, to);
}

size_t ReadCount(const char*& from) {
  const auto mark = ReadRaw<uint8_t>(from);
  return mark == kLongCountMark ? ReadRaw<uint32_t>(from) : mark - 1;
}

// Integers are moved as whole words, without a branch on their width. Buffers have this much to spare for it.
constexpr size_t kRowPadding = sizeof(uint64_t);

// The least of 1, 2, 4, 8 and 16 bytes that holds a value.
template <typename Integer>
size_t StoredWidth(Integer value) {
  if (value != static_cast<int64_t>(value)) return sizeof(Int128);
  static constexpr std::array<uint8_t, 8> kWidths = {1, 2, 4, 4, 8, 8, 8, 8};
  const auto narrow = static_cast<int64_t>(value);
  return kWidths[std::bit_width(static_cast<uint64_t>(narrow ^ (narrow >> 63)) | 1) / 8];
}

template <typename T>
size_t StoredSize(const T& value) {
  if constexpr (std::is_same_v<T, StringView>) {
    return CountSize(value.size()) + value.size();
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
    return 1 + sizeof value;
  } else {
    return 1 + StoredWidth(value);
  }
}

template <typename T>
void WriteStored(const T& value, char*& to) {
  if constexpr (std::is_same_v<T, StringView>) {
    WriteCount(value.size(), to);
    to += value.view().copy(to, value.size());
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
    WriteCount(sizeof value, to);
    WriteRaw(value, to);
  } else {
    const size_t width = StoredWidth(value);
    WriteCount(width, to);
    if (width > sizeof(uint64_t)) return WriteRaw<Int128>(value, to);
    // The bytes beyond its width may be the next row's.
    const uint64_t own = UINT64_MAX >> (64 - 8 * width);
    const char* from = to;
    const uint64_t word = (static_cast<uint64_t>(value) & own) | (ReadRaw<uint64_t>(from) & ~own);
    std::memcpy(std::exchange(to, to + width), &word, sizeof word);
  }
}

template <typename T>
T ReadStored(const char*& from) {
  const size_t count = ReadCount(from);
  if constexpr (std::is_same_v<T, StringView>) {
    return StringView({std::exchange(from, from + count), count});
  } else if constexpr (std::is_same_v<T, bool> || std::is_same_v<T, double>) {
    return ReadRaw<T>(from);
  } else {
    if (count > sizeof(uint64_t)) return ReadRaw<Int128>(from);
    const char* word = std::exchange(from, from + count);
    const size_t beyond = 64 - 8 * count;
    return static_cast<int64_t>(ReadRaw<uint64_t>(word) << beyond) >> beyond;
  }
}

size_t PartCount(const Column& nested, uint32_t row) {
  return nested.type().layout() == Layout::kList ? nested.values<ListRange>()[row].size
                                                 : nested.type().fields().size();
}

// Calls `visit(child, rows)` for each field or element of a nested value.
template <typename Visit>
void ForEachStoredPart(const Column& nested, uint32_t row, Visit&& visit) {
  const bool is_list = nested.type().layout() == Layout::kList;
  for (size_t part = 0; part < PartCount(nested, row); ++part) {
    const uint32_t at = is_list ? nested.values<ListRange>()[row].offset + part : row;
    visit(nested.child(is_list ? 0 : part), RowIndexes(&at, 1));
  }
}

void AddRowSizes(const Column& column, RowIndexes rows, size_t* sizes) {
  if (!column.type().is_nested()) {
    return VisitScalarLayout(column.type().layout(), [&]<typename T> {
      const std::span<const T> values = column.values<T>();
      const bool nullable = column.may_have_nulls();
      for (size_t i = 0; i < rows.size(); ++i)
        sizes[i] += nullable && column.IsNull(rows[i]) ? 1 : StoredSize(values[rows[i]]);
    });
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (column.IsNull(rows[i])) {
      ++sizes[i];
      continue;
    }
    sizes[i] += CountSize(PartCount(column, rows[i]));
    ForEachStoredPart(column, rows[i],
                      [&](const Column& part, RowIndexes at) { AddRowSizes(part, at, &sizes[i]); });
  }
}

void WriteRowColumn(const Column& column, RowIndexes rows, char** cursors) {
  if (!column.type().is_nested()) {
    return VisitScalarLayout(column.type().layout(), [&]<typename T> {
      const std::span<const T> values = column.values<T>();
      const bool nullable = column.may_have_nulls();
      for (size_t i = 0; i < rows.size(); ++i) {
        char* to = cursors[i];
        const bool is_null = nullable && column.IsNull(rows[i]);
        is_null ? WriteRaw(kNullMark, to) : WriteStored(values[rows[i]], to);
        cursors[i] = to;
      }
    });
  }
  for (size_t i = 0; i < rows.size(); ++i) {
    if (column.IsNull(rows[i])) {
      WriteRaw(kNullMark, cursors[i]);
      continue;
    }
    WriteCount(PartCount(column, rows[i]), cursors[i]);
    ForEachStoredPart(column, rows[i],
                      [&](const Column& part, RowIndexes at) { WriteRowColumn(part, at, &cursors[i]); });
  }
}

bool SkipNullMark(const char*& from) {
  if (*from != kNullMark) return false;
  ++from;
  return true;
}

void ReadRowColumn(std::span<const char*> rows, Column& column) {
  if (!column.type().is_nested()) {
    return VisitScalarLayout(column.type().layout(), [&]<typename T> {
      for (const char*& row : rows) {
        const char* from = row;
        SkipNullMark(from) ? column.AppendNull() : column.Append<T>(ReadStored<T>(from));
        row = from;
      }
    });
  }
  const bool is_list = column.type().layout() == Layout::kList;
  for (const char*& row : rows) {
    if (SkipNullMark(row)) {
      column.AppendNull();
      continue;
    }
    const size_t parts = ReadCount(row);
    for (size_t part = 0; part < parts; ++part)
      ReadRowColumn({&row, 1}, column.mutable_child(is_list ? 0 : part));
    is_list ? column.AppendList(column.child(0).size() - parts) : column.AppendStruct();
  }
}

void RetainInStrings(const std::shared_ptr<const std::string>& bytes, Column& column) {
  if (column.type().layout() == Layout::kString) column.Retain(bytes);
  for (size_t i = 0; i < column.type().fields().size(); ++i) RetainInStrings(bytes, column.mutable_child(i));
}

}  // namespace

void RowEncoder::Encode(std::span<const Column* const> columns, RowIndexes rows) {
  starts_.assign(rows.size() + 1, 0);
  for (const Column* column : columns) AddRowSizes(*column, rows, starts_.data() + 1);
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  if (bytes_.size() < starts_.back() + kRowPadding) bytes_.resize(starts_.back() + kRowPadding);
  cursors_.resize(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) cursors_[i] = bytes_.data() + starts_[i];
  for (const Column* column : columns) WriteRowColumn(*column, rows, cursors_.data());
}

RowDecoder::RowDecoder(std::vector<Type> types)
    : types_(std::move(types)), nulls_(types_.size(), kNullMark) {}

std::vector<ColumnPtr> RowDecoder::Finish() {
  bytes_.append(kRowPadding, 0);
  const auto bytes = std::make_shared<const std::string>(std::exchange(bytes_, {}));
  bytes_.reserve(bytes->size());
  cursors_.clear();
  for (const size_t start : starts_) cursors_.push_back(bytes->data() + start);
  starts_.clear();
  std::vector<ColumnPtr> columns;
  for (const Type& type : types_) {
    auto column = Column::Make(type, cursors_.size());
    RetainInStrings(bytes, *column);
    ReadRowColumn(cursors_, *column);
    columns.push_back(std::move(column));
  }
  return columns;
}

}  // namespace millrace
