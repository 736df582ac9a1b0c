#include "runtime/state/record_index.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include <sys/mman.h>

namespace millrace {
namespace {

constexpr size_t kMinRecordSlots = 16;

// In a large index on small pages, nearly every lookup also has to walk the page table. It is only a hint.
void AskForHugePages(void* memory, size_t size) {
  constexpr size_t kHugePageBytes = 2 << 20;
  if (std::align(kHugePageBytes, kHugePageBytes, memory, size) != nullptr)
    madvise(memory, size / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace

RecordIndex::RecordIndex() : slots_(kMinRecordSlots) {}

// A lookup misses the cache twice, at the slot and at the record. Each step runs some keys ahead of the next,
// so that their misses overlap.
void RecordIndex::FindAll(std::span<const StateKey> keys, std::span<Record*> found) const {
  constexpr size_t kLead = 16;
  for (size_t step = 0; step < keys.size() + 2 * kLead; ++step) {
    if (step < keys.size()) Prefetch(keys[step].hash);
    if (const size_t i = step - kLead; i < keys.size()) {
      size_t slot = HomeOf(keys[i].hash);
      while (slots_[slot].record != nullptr && slots_[slot].hash != keys[i].hash) slot = NextSlot(slot);
      found[i] = slots_[slot].record;
      if (found[i] != nullptr) __builtin_prefetch(found[i]);
    }
    if (const size_t i = step - 2 * kLead; i < keys.size() && found[i] != nullptr) {
      if (found[i]->key() != keys[i].bytes) found[i] = Find(keys[i]);
    }
  }
}

void RecordIndex::Add(Record& record) {
  if (++size_ * 4 > slots_.size() * 3) Resize(slots_.size() * 2);
  slots_[SlotOf(record.hash, nullptr)] = {&record, record.hash};
}

// Moves later slots of the run back into the hole, so that probes need no tombstones.
void RecordIndex::Remove(const Record& record) {
  const size_t mask = slots_.size() - 1;
  size_t hole = SlotOf(record.hash, &record);
  for (size_t at = NextSlot(hole); slots_[at].record != nullptr; at = NextSlot(at)) {
    if (((at - HomeOf(slots_[at].hash)) & mask) >= ((at - hole) & mask)) {
      slots_[std::exchange(hole, at)] = slots_[at];
    }
  }
  slots_[hole] = {};
  --size_;
}

void RecordIndex::ShrinkIfSparse() {
  if (slots_.size() > kMinRecordSlots && size_ < slots_.size() / 16) {
    Resize(std::max(kMinRecordSlots, std::bit_ceil(size_ * 4)));
  }
}

void RecordIndex::Resize(size_t slots) {
  std::vector<Slot> empty;
  empty.reserve(slots);
  AskForHugePages(empty.data(), slots * sizeof(Slot));
  empty.resize(slots);
  for (const Slot& slot : std::exchange(slots_, std::move(empty))) {
    if (slot.record != nullptr) slots_[SlotOf(slot.hash, nullptr)] = slot;
  }
}

}  // namespace millrace
