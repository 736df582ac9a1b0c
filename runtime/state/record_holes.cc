#include "runtime/state/record_holes.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace millrace {
namespace {

// Eight classes for each doubling of the size. The caller caps it.
size_t HoleClassOf(size_t size) {
  if (size < RecordHoles::kLeastBytes) return 0;
  const int doublings = std::bit_width(size / RecordHoles::kLeastBytes) - 1;
  return 8 * doublings + (size >> doublings) / (RecordHoles::kLeastBytes / 8) - 8;
}

}  // namespace

void RecordHoles::Add(Record& hole) {
  const size_t size_class = std::min(HoleClassOf(hole.size()), kClasses - 1);
  std::memcpy(static_cast<void*>(&hole + 1), static_cast<const void*>(&latest_[size_class]), sizeof(void*));
  latest_[size_class] = &hole;
  filled_classes_ |= uint64_t{1} << size_class;
}

Record* RecordHoles::Take(size_t size) {
  // Values of one size take turns with the same few places.
  const size_t own_class = std::min(HoleClassOf(size), kClasses - 1);
  if (const Record* hole = latest_[own_class]) {
    if (hole->size() == size || hole->size() >= size + sizeof(Record)) return Pop(own_class);
  }
  const size_t ample_class = HoleClassOf(size + sizeof(Record)) + 1;
  if (ample_class >= kClasses || filled_classes_ >> ample_class == 0) return nullptr;
  return Pop(ample_class + std::countr_zero(filled_classes_ >> ample_class));
}

Record* RecordHoles::Pop(size_t size_class) {
  Record* hole = latest_[size_class];
  std::memcpy(static_cast<void*>(&latest_[size_class]), hole + 1, sizeof(void*));
  if (latest_[size_class] == nullptr) filled_classes_ &= ~(uint64_t{1} << size_class);
  __builtin_prefetch(latest_[size_class]);
  return hole;
}

}  // namespace millrace
