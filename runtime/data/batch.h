#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "runtime/data/column.h"

namespace millrace {

enum class RowKind : uint8_t { kInsert, kUpdateBefore, kUpdateAfter, kDelete };

inline bool IsRetraction(RowKind kind) { return kind == RowKind::kUpdateBefore || kind == RowKind::kDelete; }

// "+I", "-U", "+U" or "-D".
std::string_view ShortName(RowKind kind);

// Rows, held as columns. Copies share the columns.
struct Batch {
  size_t size = 0;  // There may be rows without columns, as under COUNT(*).
  std::vector<ColumnPtr> columns;
  std::vector<RowKind> kinds;  // Empty when every row is an insert.

  RowKind kind(size_t row) const { return kinds.empty() ? RowKind::kInsert : kinds[row]; }
  size_t ByteSize() const;
  Batch Take(RowIndexes rows) const;
};

// Collects copies of rows into a new batch.
class BatchBuilder {
 public:
  explicit BatchBuilder(Type row_type) : row_type_(std::move(row_type)) {}

  size_t size() const { return size_; }
  void Append(const Batch& source, RowIndexes rows);
  void Append(const Batch& source);
  // Returns the rows so far and starts afresh.
  Batch Finish();

 private:
  void MakeColumns();

  Type row_type_;
  size_t size_ = 0;
  size_t last_size_ = 0;  // The next batch is likely to need as much room.
  std::vector<std::shared_ptr<Column>> columns_;
  std::vector<RowKind> kinds_;
};

// Event time in milliseconds since 1970: no row at or before it is still expected.
using Watermark = int64_t;
inline constexpr Watermark kNoWatermark = INT64_MIN;
inline constexpr Watermark kEndOfTime = INT64_MAX;

}  // namespace millrace
