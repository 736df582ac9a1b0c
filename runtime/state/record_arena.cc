#include "runtime/state/record_arena.h"

#include <algorithm>
#include <bit>
#include <new>

namespace millrace {
namespace {

constexpr size_t kMinRecordPageBytes = 256;
constexpr size_t kMaxRecordPageBytes = 64 << 10;
// A smaller arena is quick to drain, and the list of its holes would be too much of its size.
constexpr size_t kLeastRecyclingBytes = 8 << 10;

}  // namespace

char* RecordArena::Allocate(size_t size) {
  if (pages_.empty() || pages_.back().capacity - pages_.back().used < size) {
    // Pages grow with the arena, since a table has many of them and most tables are small.
    const size_t usual =
        std::clamp(std::bit_floor(live_bytes_ / 2), kMinRecordPageBytes, kMaxRecordPageBytes);
    const size_t capacity =
        size > usual / 4 ? std::max(size, std::min(4 * size, kMaxRecordPageBytes)) : usual;
    pages_.push_back({std::make_unique_for_overwrite<char[]>(capacity), capacity});  // NOLINT(*-c-arrays)
    allocated_bytes_ += capacity;
  }
  Page& page = pages_.back();
  live_bytes_ += size;
  // A batch writes to many arenas by turns, which is more than the processor follows by itself.
  __builtin_prefetch(page.bytes.get() + std::min(page.used + size + 128, page.capacity), /*write=*/1);
  return page.bytes.get() + std::exchange(page.used, page.used + size);
}

Record* RecordArena::Reuse(size_t size) {
  Record* hole = holes_ ? holes_->Take(size) : nullptr;
  if (hole == nullptr) return nullptr;
  if (hole->size() > size) AddHole(reinterpret_cast<char*>(hole) + size, hole->size() - size);
  erased_bytes_ -= size;
  live_bytes_ += size;
  return hole;
}

void RecordArena::AddHole(char* place, size_t size) {
  auto* hole = new (place) Record{.value_size = static_cast<uint32_t>(size - sizeof(Record)), .erased = 1};
  if (size >= RecordHoles::kLeastBytes) holes_->Add(*hole);
}

void RecordArena::Recycle() {
  if (!holes_ && !lately_erased_.empty() && allocated_bytes_ >= kLeastRecyclingBytes)
    holes_ = std::make_unique<RecordHoles>();
  for (size_t i = 0; holes_ && i < lately_erased_.size(); ++i) holes_->Add(*lately_erased_[i]);
  lately_erased_.clear();
}

}  // namespace millrace
