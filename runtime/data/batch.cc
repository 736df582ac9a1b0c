#include "runtime/data/batch.h"

#include <array>
#include <numeric>

namespace millrace {

std::string_view ShortName(RowKind kind) {
  constexpr std::array<std::string_view, 4> kNames = {"+I", "-U", "+U", "-D"};
  return kNames[static_cast<size_t>(kind)];
}

size_t Batch::ByteSize() const {
  size_t bytes = kinds.size();
  for (const ColumnPtr& column : columns) bytes += column->ByteSize();
  return bytes;
}

Batch Batch::Take(RowIndexes rows) const {
  Batch taken{.size = rows.size()};
  for (const ColumnPtr& column : columns) taken.columns.push_back(column->Take(rows));
  if (kinds.empty()) return taken;
  taken.kinds.reserve(rows.size());
  for (const uint32_t row : rows) taken.kinds.push_back(kinds[row]);
  return taken;
}

void BatchBuilder::MakeColumns() {
  if (!columns_.empty()) return;
  for (const Field& field : row_type_.fields()) columns_.push_back(Column::Make(field.type, last_size_));
}

void BatchBuilder::Append(const Batch& source, RowIndexes rows) {
  MakeColumns();
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i]->AppendFrom(*source.columns[i], rows);
  if (!source.kinds.empty() || !kinds_.empty()) {
    kinds_.resize(size_, RowKind::kInsert);
    for (const uint32_t row : rows) kinds_.push_back(source.kind(row));
  }
  size_ += rows.size();
}

void BatchBuilder::Append(const Batch& source) {
  std::vector<uint32_t> all(source.size);
  std::iota(all.begin(), all.end(), 0);
  Append(source, all);
}

Batch BatchBuilder::Finish() {
  MakeColumns();
  last_size_ = size_;
  Batch batch{std::exchange(size_, 0), {columns_.begin(), columns_.end()}, std::exchange(kinds_, {})};
  columns_.clear();
  return batch;
}

}  // namespace millrace
