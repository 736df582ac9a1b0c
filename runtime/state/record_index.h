#pragma once

#include <span>
#include <vector>

#include "runtime/state/record.h"
#include "runtime/state/state_key.h"

namespace millrace {

// Finds records by key, with open addressing.
class RecordIndex {
 public:
  RecordIndex();

  size_t size() const { return size_; }
  size_t allocated_bytes() const { return slots_.size() * sizeof(Slot); }

  // These give null for a key that it does not hold.
  Record* Find(const StateKey& key) const {
    for (size_t at = HomeOf(key.hash);; at = NextSlot(at)) {
      const Slot& slot = slots_[at];
      if (slot.record == nullptr || (slot.hash == key.hash && slot.record->key() == key.bytes))
        return slot.record;
    }
  }
  void FindAll(std::span<const StateKey> keys, std::span<Record*> found) const;

  void Prefetch(uint32_t hash) const {
    __builtin_prefetch(&slots_[HomeOf(hash)]);
    __builtin_prefetch(&slots_[HomeOf(hash + 4)]);  // A probe often runs into the next cache line.
  }

  void Add(Record& record);
  void Replace(const Record& old, Record& record) { slots_[SlotOf(old.hash, &old)].record = &record; }
  void Remove(const Record& record);
  void ShrinkIfSparse();

 private:
  struct [[gnu::packed]] Slot {
    Record* record = nullptr;
    uint32_t hash = 0;
  };

  size_t HomeOf(uint32_t hash) const { return hash & (slots_.size() - 1); }
  size_t NextSlot(size_t slot) const { return (slot + 1) & (slots_.size() - 1); }
  // The slot that points to `record`, or with null the free slot where `hash` belongs.
  size_t SlotOf(uint32_t hash, const Record* record) const {
    size_t slot = HomeOf(hash);
    while (slots_[slot].record != record) slot = NextSlot(slot);
    return slot;
  }
  void Resize(size_t slots);

  std::vector<Slot> slots_;
  size_t size_ = 0;
};

}  // namespace millrace
