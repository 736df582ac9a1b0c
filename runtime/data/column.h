#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "runtime/base/error.h"
#include "runtime/data/string_view.h"
#include "runtime/data/type.h"

namespace millrace {

// Where one ARRAY or MAP lies in its column's child.
struct ListRange {
  uint32_t offset = 0;
  uint32_t size = 0;
};

// Positions of rows in a column or batch.
using RowIndexes = std::span<const uint32_t>;

class Column;
using ColumnPtr = std::shared_ptr<const Column>;

// Values of one type, side by side, with a validity bitmap. One owner fills a column; once it is shared as
// a ColumnPtr it never changes, so it can cross threads.
//
// `T` below is the C++ type of the layout: bool, int64_t, Int128, double, StringView or ListRange.
// A NULL's slot holds an arbitrary readable value. Every field of a NULL ROW is NULL too, so a field can be
// used as it is.
class Column {
 public:
  explicit Column(Type type);

  static std::shared_ptr<Column> Make(Type type, size_t capacity = 0);
  static ColumnPtr Nulls(Type type, size_t size);
  // A ROW column without NULLs that shares `fields`.
  static ColumnPtr Struct(Type type, std::span<const ColumnPtr> fields, size_t size);

  const Type& type() const { return type_; }
  size_t size() const { return size_; }
  // Roughly the memory that the rows take.
  size_t ByteSize() const;
  // The same from a few of its strings, at a cost that does not depend on the rows.
  size_t EstimateByteSize() const;

  bool may_have_nulls() const { return !validity_.empty(); }
  bool IsNull(size_t row) const {
    return row / 64 < validity_.size() && (validity_[row / 64] >> (row % 64) & 1) == 0;
  }
  // One bit a row, set where it is not NULL. Rows past its end are not NULL.
  std::span<const uint64_t> validity() const { return validity_; }

  template <typename T>
  std::span<const T> values() const {
    return {static_cast<const T*>(values_.get()), size_};
  }
  std::string_view StringAt(size_t row) const { return values<StringView>()[row].view(); }
  // A ROW's field, or with 0 a list's elements.
  const Column& child(size_t index) const { return *children_[index]; }
  ColumnPtr shared_child(size_t index) const { return children_[index]; }

  // The given rows, in that order. Shares long strings and list elements with this column.
  ColumnPtr Take(RowIndexes rows) const;

  // Filling row by row.

  void Reserve(size_t capacity);
  void AppendNull();
  template <typename T>
  void Append(std::type_identity_t<T> value) {
    if (size_ == capacity_) Grow();
    static_cast<T*>(values_.get())[size_++] = value;
  }
  void AppendString(std::string_view text) { Append<StringView>(CopyString(text)); }
  // Ends a ROW, after one value was appended to each mutable_child().
  void AppendStruct() { ++size_; }
  // Ends a list, whose elements are those appended to mutable_child(0) from `offset` on.
  void AppendList(size_t offset) {
    Append<ListRange>({static_cast<uint32_t>(offset), static_cast<uint32_t>(children_[0]->size() - offset)});
  }
  Column& mutable_child(size_t index) { return *children_[index]; }
  // These copy strings and elements, so `source` may go away.
  void AppendFrom(const Column& source, size_t row);
  void AppendFrom(const Column& source, RowIndexes rows);

  // Filling in place.

  // New rows are zero and not NULL. Shrinking also takes back a half-appended ROW.
  void Resize(size_t size);
  template <typename T>
  std::span<T> mutable_values() {
    return {static_cast<T*>(values_.get()), size_};
  }
  void SetNull(size_t row);
  // Makes NULL every row whose bit in `validity` is clear.
  void IntersectValidity(std::span<const uint64_t> validity);

  // Memory for long strings.

  StringView CopyString(std::string_view text) {
    StringView copy(text);
    if (!copy.is_inline()) copy.MoveTo(AllocateString(text.size()));
    return copy;
  }
  char* AllocateString(size_t size) {
    if (size > heap_free_) GrowHeap(size);
    heap_free_ -= size;
    return std::exchange(heap_next_, heap_next_ + size);
  }
  // Keeps `owner` alive with this column, whose views may then point into it.
  void Retain(std::shared_ptr<const void> owner) { string_owners_.push_back(std::move(owner)); }

 private:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };

  void Grow();
  void GrowHeap(size_t needed);
  void ClearValidBit(size_t row);
  void GatherValidity(const Column& source, RowIndexes rows, size_t first);
  void OwnStringsFrom(size_t first);

  Type type_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  std::unique_ptr<void, Free> values_;
  std::vector<uint64_t> validity_;
  std::vector<std::shared_ptr<Column>> children_;
  std::vector<std::shared_ptr<const void>> string_owners_;
  char* heap_next_ = nullptr;
  size_t heap_free_ = 0;
  size_t heap_size_ = 0;
};

// Calls `visit.operator()<T>()` with the C++ type of a layout that is neither a list nor a struct.
template <typename Visitor>
decltype(auto) VisitScalarLayout(Layout layout, Visitor&& visit) {
  switch (layout) {
    case Layout::kBool:
      return visit.template operator()<bool>();
    case Layout::kInt64:
      return visit.template operator()<int64_t>();
    case Layout::kInt128:
      return visit.template operator()<Int128>();
    case Layout::kDouble:
      return visit.template operator()<double>();
    default:
      MILLRACE_CHECK(layout == Layout::kString);
      return visit.template operator()<StringView>();
  }
}

// Orders two values of one type. NULL equals NULL and comes first; NaN equals NaN and comes last.
int CompareValues(const Column& left, size_t left_row, const Column& right, size_t right_row);

}  // namespace millrace
