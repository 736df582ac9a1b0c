#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/functional/function_ref.h>

#include "runtime/state/record_arena.h"
#include "runtime/state/record_index.h"
#include "runtime/state/state_block.h"

namespace millrace {

class SpillArea;
class SpillStore;

// One value for each key. All state is made of these tables, so only they need to know which records have
// changed since a checkpoint, and which are on disk.
//
// A handle lasts until the next Resolve. A view or pointer also ends when the operator returns to its task.
class ValueTable {
 public:
  // `journal` and `spill` must outlive it.
  ValueTable(std::string name, uint32_t key_groups, const BlockSink& journal, SpillStore& spill);
  ~ValueTable();

  // Looks up distinct keys. Until the next call, handle `i` stands for `keys[i]`, whose bytes must stay put.
  void Resolve(std::span<const StateKey> keys);

  bool Contains(StateHandle handle) const { return resolved_[handle] != nullptr; }
  // The value of a key that the table contains.
  std::string_view Get(StateHandle handle) const { return resolved_[handle]->value(); }
  // Gives the key a value of `size` bytes, all of which the caller must fill unless its size stays the same.
  // If that changes, a view of the old value stays readable.
  char* Write(StateHandle handle, size_t size) { return Write(keys_[handle], resolved_[handle], size); }
  void Erase(StateHandle handle);

  // The same for one key at a time. `record` is what Find returned for it.
  Record* Find(const StateKey& key);
  char* Write(const StateKey& key, Record*& record, size_t size) {
    if (record == nullptr || record->value_size != size) {
      record = Replace(key, record, size);
    } else if (!record->journal_is_behind) {
      MarkChanged(key.key_group, *record);
    }
    return record->mutable_value();
  }
  void Erase(uint32_t key_group, Record& record);
  // Erases a key that it contains, without reading it from disk. Its value has about `size` bytes.
  void EraseUnread(const StateKey& key, size_t size);

  // Visits and erases every key that extends `prefix`, in time that grows with its key group. `hash_of` gives
  // the hash of such a key. It ends all handles.
  void TakeAll(const StateKey& prefix, absl::FunctionRef<uint32_t(std::string_view key)> hash_of,
               absl::FunctionRef<void(std::string_view key, std::string_view value)> visit);

  // The key that a handle stands for, if the table contains it.
  StateKey KeyOf(StateHandle handle) const {
    return {keys_[handle].key_group, resolved_[handle]->hash, resolved_[handle]->key()};
  }
  uint32_t key_groups() const { return static_cast<uint32_t>(groups_.size()); }
  bool empty() const { return index_.size() + spilled_records_ == 0; }

  // The rest is for StateBackend.

  // About the size of its records, in memory or not.
  size_t ByteSize() const { return byte_size_; }
  size_t spilled_bytes() const { return std::min(spilled_bytes_, byte_size_); }
  size_t changed_bytes() const { return changed_bytes_; }
  size_t AllocatedBytes() const { return arena_bytes_ + index_.allocated_bytes(); }
  bool has_spilled() const { return spilled_records_ > 0; }

  // Adds a key that it does not contain. `in_journal` says that the journal already has it.
  void Restore(const StateKey& key, std::string_view value, bool in_journal);
  // Gives the journal what it lacks of a key group, or else every record, which needs them all to be in
  // memory.
  void Journal(uint32_t key_group, bool everything);
  // Moves to disk the records of a key group that have not been used since its last eviction.
  void Evict(uint32_t key_group);

 private:
  struct Group {
    RecordArena arena;
    // Changed in place, or made in that of an erased record. The arena knows which others are new.
    std::vector<Record*> changed;
    StateBlock erased;
    size_t spilled_records = 0;  // Those that are only on disk.
    bool is_untidy = false;
  };

  char* MakeRoom(Group& group, size_t size);
  Record& Allocate(const StateKey& key, size_t value_size);
  Record* Replace(const StateKey& key, Record* old, size_t value_size);
  void MarkChanged(uint32_t key_group, Record& record);
  void Discard(uint32_t key_group, Record& record);
  void JournalErasure(const StateKey& key);
  void ReadSpilled();
  void ForgetSpilled(uint32_t key_group, size_t size);
  Record* Unspill(const StateKey& key, std::string_view value);
  void Spill(uint32_t key_group, const Record& record);
  void Tidy(Group& group);
  template <typename Keep>
  void Compact(Group& group, Keep keep);

  const std::string name_;
  const BlockSink& journal_;
  SpillStore& spill_store_;
  std::unique_ptr<SpillArea> spill_;  // Null until it is needed.

  std::vector<Group> groups_;
  std::vector<uint32_t> untidy_groups_;  // Those that have erased records since the last Resolve.
  RecordIndex index_;
  size_t spilled_records_ = 0;
  size_t spilled_bytes_ = 0;
  size_t byte_size_ = 0;
  size_t changed_bytes_ = 0;
  size_t arena_bytes_ = 0;

  std::vector<StateKey> keys_;
  std::vector<Record*> resolved_;
};

}  // namespace millrace
