#include "runtime/state/value_table.h"

#include <algorithm>
#include <new>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "runtime/state/spill_store.h"

namespace millrace {

ValueTable::ValueTable(std::string name, uint32_t key_groups, const BlockSink& journal, SpillStore& spill)
    : name_(std::move(name)), journal_(journal), spill_store_(spill), groups_(key_groups) {}

ValueTable::~ValueTable() = default;

void ValueTable::Resolve(std::span<const StateKey> keys) {
  for (const uint32_t key_group : untidy_groups_) Tidy(groups_[key_group]);
  untidy_groups_.clear();
  index_.ShrinkIfSparse();

  keys_.assign(keys.begin(), keys.end());
  resolved_.resize(keys.size());
  index_.FindAll(keys, resolved_);
  if (!spill_) return;
  for (Record* record : resolved_) {
    if (record != nullptr) record->used = 1;
  }
  ReadSpilled();
}

Record* ValueTable::Find(const StateKey& key) {
  Record* record = index_.Find(key);
  if (record != nullptr) {
    record->used = 1;
  } else if (groups_[key.key_group].spilled_records > 0) {
    spill_->Read({&key, 1}, [&](size_t, std::string_view value) { record = Unspill(key, value); });
  }
  return record;
}

char* ValueTable::MakeRoom(Group& group, size_t size) {
  if (Record* hole = group.arena.Reuse(size)) {
    // If the journal was behind on the former record, it is already bound to look at this place.
    if (!hole->journal_is_behind) group.changed.push_back(hole);
    return reinterpret_cast<char*>(hole);
  }
  arena_bytes_ -= group.arena.allocated_bytes();
  char* memory = group.arena.Allocate(size);
  arena_bytes_ += group.arena.allocated_bytes();
  return memory;
}

Record& ValueTable::Allocate(const StateKey& key, size_t value_size) {
  if (key.bytes.size() > Record::kMostKeyBytes) throw BadRecord("a key exceeds 64 MB");
  if (value_size > INT32_MAX) throw BadRecord("the state of one key exceeds 2 GB");
  char* memory = MakeRoom(groups_[key.key_group], sizeof(Record) + key.bytes.size() + value_size);
  std::ranges::copy(key.bytes, memory + sizeof(Record));
  return *new (memory)
      Record{key.hash, static_cast<uint32_t>(value_size), static_cast<uint32_t>(key.bytes.size())};
}

Record* ValueTable::Replace(const StateKey& key, Record* old, size_t value_size) {
  Record& record =
      Allocate(old == nullptr ? key : StateKey{key.key_group, old->hash, old->key()}, value_size);
  record.journal_is_behind = record.spill_is_behind = 1;
  byte_size_ += record.size();
  changed_bytes_ += record.size();
  if (old == nullptr) {
    index_.Add(record);
    return &record;
  }
  record.used = old->used;
  record.in_journal = old->in_journal;
  record.in_spill = old->in_spill;
  index_.Replace(*old, record);
  Discard(key.key_group, *old);
  return &record;
}

void ValueTable::Restore(const StateKey& key, std::string_view value, bool in_journal) {
  Record& record = *Replace(key, nullptr, value.size());
  std::ranges::copy(value, record.mutable_value());
  if (!in_journal) return;
  record.in_journal = 1;
  record.journal_is_behind = 0;
  changed_bytes_ -= record.size();
}

void ValueTable::MarkChanged(uint32_t key_group, Record& record) {
  record.journal_is_behind = record.spill_is_behind = 1;
  groups_[key_group].changed.push_back(&record);
  changed_bytes_ += record.size();
}

void ValueTable::Erase(StateHandle handle) {
  if (Record* record = std::exchange(resolved_[handle], nullptr)) Erase(keys_[handle].key_group, *record);
}

void ValueTable::Erase(uint32_t key_group, Record& record) {
  const StateKey key{key_group, record.hash, record.key()};
  if (record.in_journal) JournalErasure(key);
  if (record.in_spill) spill_->Erase(key);
  index_.Remove(record);
  Discard(key_group, record);
}

void ValueTable::EraseUnread(const StateKey& key, size_t size) {
  if (Record* record = index_.Find(key)) return Erase(key.key_group, *record);
  JournalErasure(key);
  spill_->Erase(key);
  ForgetSpilled(key.key_group, size);
  byte_size_ -= empty() ? byte_size_ : std::min(size, byte_size_);
}

void ValueTable::TakeAll(const StateKey& prefix, absl::FunctionRef<uint32_t(std::string_view)> hash_of,
                         absl::FunctionRef<void(std::string_view, std::string_view)> visit) {
  Resolve({});
  groups_[prefix.key_group].arena.ForEachLive([&](Record& record) {
    if (!record.key().starts_with(prefix.bytes)) return;
    visit(record.key(), record.value());
    Erase(prefix.key_group, record);
  });
  if (groups_[prefix.key_group].spilled_records == 0) return;
  spill_->Scan(prefix.key_group, prefix.bytes, [&](std::string_view key, std::string_view value) {
    visit(key, value);
    EraseUnread({prefix.key_group, hash_of(key), key}, sizeof(Record) + key.size() + value.size());
  });
}

void ValueTable::Discard(uint32_t key_group, Record& record) {
  byte_size_ -= empty() ? byte_size_ : std::min(record.size(), byte_size_);
  if (record.journal_is_behind) changed_bytes_ -= record.size();
  Group& group = groups_[key_group];
  group.arena.Erase(record);
  if (!std::exchange(group.is_untidy, true)) untidy_groups_.push_back(key_group);
}

void ValueTable::Tidy(Group& group) {
  group.is_untidy = false;
  group.arena.wasteful() ? Compact(group, [](Record&, const auto& copy) { copy(); }) : group.arena.Recycle();
}

// Calls `keep(record, copy)` for each record of the group. Those for which it does not call `copy()` are
// gone.
template <typename Keep>
void ValueTable::Compact(Group& group, Keep keep) {
  group.changed = {};  // Every copy counts as new.
  arena_bytes_ -= group.arena.allocated_bytes();
  const auto prefetch = [&](const Record& record) { index_.Prefetch(record.hash); };
  group.arena.Drain(prefetch, [&](Record& record) {
    keep(record, [&] {
      auto* copy =
          static_cast<Record*>(std::memcpy(group.arena.Allocate(record.size()), &record, record.size()));
      index_.Replace(record, *copy);
      return copy;
    });
  });
  arena_bytes_ += group.arena.allocated_bytes();
}

void ValueTable::JournalErasure(const StateKey& key) {
  StateBlock& erased = groups_[key.key_group].erased;
  changed_bytes_ -= erased.records.size();
  erased.Add(key.hash, key.bytes, std::nullopt);
  changed_bytes_ += erased.records.size();
}

void ValueTable::Journal(uint32_t key_group, bool everything) {
  MILLRACE_CHECK(!everything || !has_spilled());
  Group& group = groups_[key_group];
  // Erasures go first, since a key may have been written again.
  std::string erased = std::exchange(group.erased.records, {});
  changed_bytes_ -= erased.size();
  if (!erased.empty() && !everything) journal_({name_, key_group, std::move(erased)});

  const size_t live_bytes = group.arena.live_bytes();
  BlockCutter blocks(name_, key_group, journal_,
                     everything ? live_bytes : std::min(live_bytes, changed_bytes_));
  const auto add = [&](Record& record) {
    if (record.erased) record.journal_is_behind = 0;
    if (record.erased || (!record.journal_is_behind && !everything)) return;
    blocks.Add(record.hash, record.key(), record.value());
    if (record.journal_is_behind) changed_bytes_ -= record.size();
    record.journal_is_behind = 0;
    record.in_journal = 1;
  };
  group.arena.ForEachNew(everything, add);
  for (Record* record : std::exchange(group.changed, {})) {
    if (!everything) add(*record);
  }
  blocks.Finish();
}

void ValueTable::Evict(uint32_t key_group) {
  if (groups_[key_group].arena.allocated_bytes() == 0) return;
  Journal(key_group, /*everything=*/false);  // So a checkpoint never has to read from disk.
  absl::flat_hash_map<const Record*, StateHandle> handles;
  for (StateHandle handle = 0; handle < resolved_.size(); ++handle) {
    if (keys_[handle].key_group == key_group) handles[resolved_[handle]] = handle;
  }
  Compact(groups_[key_group], [&](Record& record, const auto& copy) {
    const bool was_used = record.used;
    record.used = 0;
    if (const auto handle = handles.find(&record); handle != handles.end()) {
      resolved_[handle->second] = copy();
    } else if (was_used) {
      copy();
    } else {
      Spill(key_group, record);
    }
  });
  index_.ShrinkIfSparse();
}

void ValueTable::Spill(uint32_t key_group, const Record& record) {
  if (!spill_) spill_ = spill_store_.NewArea();
  if (record.spill_is_behind) spill_->Put({key_group, record.hash, record.key()}, record.value());
  index_.Remove(record);
  ++groups_[key_group].spilled_records;
  ++spilled_records_;
  spilled_bytes_ += record.size();
}

void ValueTable::ReadSpilled() {
  std::vector<StateKey> missing;
  std::vector<StateHandle> handles;
  for (StateHandle handle = 0; handle < keys_.size(); ++handle) {
    if (resolved_[handle] != nullptr || groups_[keys_[handle].key_group].spilled_records == 0) continue;
    missing.push_back(keys_[handle]);
    handles.push_back(handle);
  }
  if (missing.empty()) return;
  spill_->Read(missing, [&](size_t index, std::string_view value) {
    resolved_[handles[index]] = Unspill(missing[index], value);
  });
}

Record* ValueTable::Unspill(const StateKey& key, std::string_view value) {
  Record& record = Allocate(key, value.size());
  std::ranges::copy(value, record.mutable_value());
  record.in_journal = record.in_spill = 1;
  index_.Add(record);
  ForgetSpilled(key.key_group, record.size());
  return &record;
}

void ValueTable::ForgetSpilled(uint32_t key_group, size_t size) {
  --groups_[key_group].spilled_records;
  spilled_bytes_ -= --spilled_records_ == 0 ? spilled_bytes_ : std::min(size, spilled_bytes_);
}

}  // namespace millrace
