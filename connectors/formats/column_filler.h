#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <type_traits>
#include <vector>

#include "runtime/data/batch.h"

namespace millrace {

// Fills a column in place. A row is NULL until it is set, so the fields that a record lacks cost nothing,
// and they may come in any order.
class ColumnFiller {
 public:
  explicit ColumnFiller(Type type);

  const Type& type() const { return type_; }
  // A ROW's field, or with 0 a list's elements.
  ColumnFiller& child(size_t index) { return children_[index]; }
  const ColumnFiller& child(size_t index) const { return children_[index]; }

  // For the outermost ROW, whose fields become the batch's columns. Strings may point into `buffer`.
  void Start(size_t expected_rows, const std::shared_ptr<const void>& buffer);
  Batch Finish();

  // For the outermost ROW and for a list's elements. A field has the rows of its ROW.
  size_t size() const { return size_; }
  size_t AddRow() {
    if (size_ == states_.size()) Grow(2 * size_ + 16);
    return size_++;
  }
  // Adds a ROW that is not NULL.
  size_t AddStruct() {
    const size_t row = AddRow();
    SetStruct(row);
    return row;
  }
  void DropRowsFrom(size_t row);

  // Whether a value or NULL was set. Holds until the next Start.
  bool IsGiven(size_t row) const { return states_[row] != State::kAbsent; }
  template <typename T>
  void Set(size_t row, std::type_identity_t<T> value) {
    static_cast<T*>(values_)[row] = value;
    states_[row] = State::kValue;
  }
  template <typename T>
  T Get(size_t row) const {
    return static_cast<const T*>(values_)[row];
  }
  // Does not copy a long `text`, which must lie in the buffer or come from Keep.
  void SetString(size_t row, std::string_view text) {
    std::construct_at(static_cast<StringView*>(values_) + row, text);
    states_[row] = State::kValue;
  }
  // Makes a ROW whose fields are all absent.
  void SetStruct(size_t row) { Replace(row, State::kValue); }
  // Makes a list of the elements that were added from `offset` on.
  void SetList(size_t row, size_t offset) {
    Set<ListRange>(row, {static_cast<uint32_t>(offset), static_cast<uint32_t>(children_[0].size_ - offset)});
  }
  void SetNull(size_t row) { Replace(row, State::kNull); }
  // Makes a NULL in place of a value that could not be read.
  void SetUnreadable(size_t row) { Replace(row, State::kUnreadable); }
  // Whether there is such a NULL at any depth. `finished` is the column that it has filled.
  bool HoldsUnreadable(const Column& finished, size_t row) const;

  // A copy of `text` that lives as long as this column.
  std::string_view Keep(std::string_view text);

 private:
  // The lowest bit becomes the validity.
  enum class State : uint8_t { kAbsent = 0, kValue = 1, kNull = 2, kUnreadable = 4 };

  void Replace(size_t row, State state) {
    if (states_[row] == State::kValue) ClearFields(row);
    states_[row] = state;
  }
  void ClearFields(size_t row);
  void Attach(Column& column, const std::shared_ptr<const void>& buffer);
  void Grow(size_t capacity);
  void Seal(size_t rows);

  Type type_;
  std::vector<ColumnFiller> children_;
  std::shared_ptr<Column> root_;
  Column* column_ = nullptr;
  void* values_ = nullptr;
  std::vector<State> states_;
  size_t size_ = 0;
};

}  // namespace millrace
