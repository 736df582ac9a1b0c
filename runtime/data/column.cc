#include "runtime/data/column.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>

namespace millrace {
namespace {

size_t SlotWidth(Layout layout) {
  if (layout == Layout::kStruct) return 0;
  if (layout == Layout::kList) return sizeof(ListRange);
  return VisitScalarLayout(layout, []<typename T>() { return sizeof(T); });
}

template <typename T>
void GatherSlots(const Column& source, RowIndexes rows, void* target) {
  const T* from = source.values<T>().data();
  T* to = static_cast<T*>(target);
#pragma clang loop unroll_count(4)
  for (const uint32_t row : rows) *to++ = from[row];
}

// Copies slots as they are, so views and ranges still refer to the source's memory.
void GatherAnySlots(const Column& source, RowIndexes rows, void* target) {
  const Layout layout = source.type().layout();
  if (layout == Layout::kList) {
    GatherSlots<ListRange>(source, rows, target);
  } else if (layout != Layout::kStruct) {
    VisitScalarLayout(layout, [&]<typename T>() { GatherSlots<T>(source, rows, target); });
  }
}

template <typename T>
int CompareScalars(const T& left, const T& right) {
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(left) || std::isnan(right)) return int{std::isnan(left)} - int{std::isnan(right)};
  }
  const auto order = left <=> right;
  return (order > 0) - (order < 0);
}

}  // namespace

Column::Column(Type type) : type_(std::move(type)) {
  for (const Field& field : type_.fields()) children_.push_back(std::make_shared<Column>(field.type));
}

std::shared_ptr<Column> Column::Make(Type type, size_t capacity) {
  auto column = std::make_shared<Column>(std::move(type));
  column->Reserve(capacity);
  return column;
}

ColumnPtr Column::Nulls(Type type, size_t size) {
  auto column = Make(std::move(type));
  column->Resize(size);
  column->IntersectValidity(std::vector<uint64_t>((size + 63) / 64));
  return column;
}

ColumnPtr Column::Struct(Type type, std::span<const ColumnPtr> fields, size_t size) {
  auto column = Make(std::move(type));
  MILLRACE_CHECK(fields.size() == column->children_.size());
  // The result is const, so nothing can change the fields through it.
  std::ranges::transform(fields, column->children_.begin(),
                         [](const ColumnPtr& field) { return std::const_pointer_cast<Column>(field); });
  column->size_ = size;
  return column;
}

size_t Column::ByteSize() const {
  size_t bytes = size_ * SlotWidth(type_.layout());
  if (type_.layout() == Layout::kString) {
    for (const StringView& text : values<StringView>()) bytes += text.is_inline() ? 0 : text.size();
  }
  for (const auto& child : children_) bytes += child->ByteSize();
  return bytes;
}

size_t Column::EstimateByteSize() const {
  constexpr size_t kSampledStrings = 8;
  size_t bytes = size_ * SlotWidth(type_.layout());
  if (type_.layout() == Layout::kString && size_ > 0) {
    const size_t samples = std::min(size_, kSampledStrings);
    size_t sampled = 0;
    for (size_t sample = 0; sample < samples; ++sample) {
      const StringView& text = values<StringView>()[sample * (size_ / samples)];
      sampled += text.is_inline() ? 0 : text.size();
    }
    bytes += sampled * size_ / samples;
  }
  for (const auto& child : children_) bytes += child->EstimateByteSize();
  return bytes;
}

ColumnPtr Column::Take(RowIndexes rows) const {
  auto taken = Make(type_);
  if (type_.layout() == Layout::kStruct) {
    for (size_t i = 0; i < children_.size(); ++i) {
      taken->children_[i] = std::const_pointer_cast<Column>(children_[i]->Take(rows));
    }
  } else {
    taken->Reserve(rows.size());
    GatherAnySlots(*this, rows, taken->values_.get());
    taken->children_ = children_;
    taken->string_owners_ = string_owners_;
  }
  taken->size_ = rows.size();
  taken->GatherValidity(*this, rows, 0);
  return taken;
}

void Column::GatherValidity(const Column& source, RowIndexes rows, size_t first) {
  if (!source.may_have_nulls()) return;
  const std::span<const uint64_t> words = source.validity_;
  const auto is_null = [words](uint32_t row) {
    return row / 64 < words.size() && (words[row / 64] >> (row % 64) & 1) == 0;
  };
  // A filter often leaves no NULL, and a search is quicker than a loop that may write.
  for (auto row = std::ranges::find_if(rows, is_null); row != rows.end(); ++row) {
    if (is_null(*row)) ClearValidBit(first + (row - rows.begin()));
  }
}

void Column::Reserve(size_t capacity) {
  if (type_.layout() == Layout::kStruct) {
    for (const auto& child : children_) child->Reserve(capacity);
  } else if (capacity > capacity_) {
    void* larger = std::realloc(values_.get(), capacity * SlotWidth(type_.layout()));
    if (!larger) throw std::bad_alloc();
    std::ignore = values_.release();
    values_.reset(larger);
    capacity_ = capacity;
  }
}

void Column::Grow() { Reserve(std::max<size_t>(16, capacity_ * 2)); }

void Column::GrowHeap(size_t needed) {
  constexpr size_t kSmallestBlock = 256;
  constexpr size_t kLargestBlock = size_t{256} << 10;
  heap_free_ = std::max(needed, std::clamp(heap_size_, kSmallestBlock, kLargestBlock));
  heap_size_ += heap_free_;
  heap_next_ = static_cast<char*>(std::malloc(heap_free_));
  if (!heap_next_) throw std::bad_alloc();
  Retain(std::shared_ptr<void>(heap_next_, Free()));
}

void Column::ClearValidBit(size_t row) {
  if (row / 64 >= validity_.size()) validity_.resize(std::max(row, capacity_) / 64 + 1, ~uint64_t{0});
  validity_[row / 64] &= ~(uint64_t{1} << (row % 64));
}

void Column::AppendNull() {
  switch (type_.layout()) {
    case Layout::kStruct:
      for (const auto& child : children_) child->AppendNull();
      AppendStruct();
      break;
    case Layout::kList:
      Append<ListRange>({});
      break;
    default:
      VisitScalarLayout(type_.layout(), [&]<typename T>() { Append<T>({}); });
  }
  ClearValidBit(size_ - 1);
}

void Column::AppendFrom(const Column& source, size_t row) {
  const auto index = static_cast<uint32_t>(row);
  AppendFrom(source, RowIndexes(&index, 1));
}

void Column::AppendFrom(const Column& source, RowIndexes rows) {
  const Layout layout = type_.layout();
  MILLRACE_CHECK(layout == source.type_.layout());
  const size_t first = size_;
  if (layout == Layout::kStruct) {
    for (size_t i = 0; i < children_.size(); ++i) children_[i]->AppendFrom(source.child(i), rows);
  } else {
    if (first + rows.size() > capacity_) Reserve(std::max(first + rows.size(), capacity_ * 2));
    GatherAnySlots(source, rows, static_cast<char*>(values_.get()) + first * SlotWidth(layout));
  }
  size_ += rows.size();
  GatherValidity(source, rows, first);

  if (layout == Layout::kString) {
    OwnStringsFrom(first);
  } else if (layout == Layout::kList) {
    std::vector<uint32_t> elements;
    for (size_t row = first; row < size_; ++row) {
      ListRange& range = mutable_values<ListRange>()[row];
      const size_t start = elements.size();
      if (IsNull(row)) range.size = 0;
      elements.resize(start + range.size);
      std::iota(elements.begin() + start, elements.end(), range.offset);
      range.offset = children_[0]->size() + start;
    }
    children_[0]->AppendFrom(source.child(0), elements);
  }
}

void Column::OwnStringsFrom(size_t first) {
  const std::span<StringView> strings = mutable_values<StringView>().subspan(first);
  size_t bytes = 0;
  for (const StringView& text : strings) bytes += text.is_inline() ? 0 : text.size();
  if (bytes == 0) return;
  char* place = AllocateString(bytes);
  for (StringView& text : strings) {
    if (!text.is_inline()) text.MoveTo(std::exchange(place, place + text.size()));
  }
}

void Column::Resize(size_t size) {
  if (type_.layout() == Layout::kStruct) {
    for (const auto& child : children_) child->Resize(size);
  } else if (size > size_) {
    if (size > capacity_) Reserve(std::max(size, capacity_ * 2));
    const size_t width = SlotWidth(type_.layout());
    std::memset(static_cast<char*>(values_.get()) + size_ * width, 0, (size - size_) * width);
  }
  // Appending leaves the bitmap alone, so the bits past the end must stay set.
  for (size_t row = size; row < std::min(size_, validity_.size() * 64); ++row) {
    validity_[row / 64] |= uint64_t{1} << (row % 64);
  }
  size_ = size;
}

void Column::SetNull(size_t row) {
  ClearValidBit(row);
  if (type_.layout() != Layout::kStruct) return;
  for (const auto& child : children_) child->SetNull(row);
}

void Column::IntersectValidity(std::span<const uint64_t> validity) {
  const size_t words = std::min(validity.size(), (size_ + 63) / 64);
  if (validity_.size() < words) validity_.resize(words, ~uint64_t{0});
  for (size_t i = 0; i < words; ++i) validity_[i] &= validity[i];
  if (words * 64 > size_) validity_[words - 1] |= ~uint64_t{0} << (size_ % 64);
  if (type_.layout() != Layout::kStruct) return;
  for (const auto& child : children_) child->IntersectValidity(validity);
}

int CompareValues(const Column& left, size_t left_row, const Column& right, size_t right_row) {
  const bool left_null = left.IsNull(left_row);
  const bool right_null = right.IsNull(right_row);
  if (left_null || right_null) return int{right_null} - int{left_null};
  switch (left.type().layout()) {
    case Layout::kStruct:
      for (size_t i = 0; i < left.type().fields().size(); ++i) {
        if (const int order = CompareValues(left.child(i), left_row, right.child(i), right_row)) return order;
      }
      return 0;
    case Layout::kList: {
      const ListRange a = left.values<ListRange>()[left_row];
      const ListRange b = right.values<ListRange>()[right_row];
      for (uint32_t i = 0; i < std::min(a.size, b.size); ++i) {
        if (const int order = CompareValues(left.child(0), a.offset + i, right.child(0), b.offset + i)) {
          return order;
        }
      }
      return CompareScalars(a.size, b.size);
    }
    default:
      return VisitScalarLayout(left.type().layout(), [&]<typename T>() {
        return CompareScalars(left.values<T>()[left_row], right.values<T>()[right_row]);
      });
  }
}

}  // namespace millrace
