#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/state/keyed_state.h"
#include "runtime/state/state_budget.h"
#include "runtime/state/state_journal.h"
#include "runtime/state/value_table.h"

namespace millrace {

class StateFileReader;

// The schema of each table, by its name.
using TableSchemas = std::map<std::string, std::string>;

// Keeps an operator's state within the budget, and in checkpoints. This is the task's side of KeyedState.
class StateBackend final : public KeyedState {
 public:
  using OnDurable = std::function<void(const std::vector<StateJournal::File>&)>;

  // What one subtask saved. `key_groups` are those of it that come here.
  struct Saved {
    TableSchemas schemas;
    std::vector<std::string> paths;
    std::vector<uint32_t> key_groups;
    bool is_own = false;  // The files are this job's, and last as long as its checkpoints name them.
  };

  // It may block from here until FinishRestore. Its journal goes on from saved files that are its own
  // and hold no other subtask's key groups. Whatever else it restores, it writes again.
  StateBackend(uint32_t key_groups, StateBudget& budget, const StateJournal::Setup& journal,
               std::vector<Saved> saved);
  ~StateBackend() override;

  uint32_t key_groups() const override { return key_groups_; }
  ValueTable& Values(std::string_view name, std::string_view schema) override;
  SortedTable& Sorted(std::string_view name, std::string_view schema) override;
  TimerQueue& Timers(std::string_view name, std::string_view schema) override;
  // Call once the operator is made.
  void FinishRestore();

  // The rest is for between the operator's calls.

  // Goes on with a checkpoint, or spills if the budget asks for that.
  void Trim();
  // The operator must wait, and Trim be called once the journal wakes the task.
  bool congested() const { return unfinished_.has_value() || journal_.congested(); }
  // Takes the state as it is now. `done` gets its files on an I/O thread, once they are durable. It copies
  // only as much as the journal has room for, and stays congested until Trim has copied the rest.
  void Checkpoint(OnDurable done);
  // For state that no row will ever ask for again. Checkpoints then hold nothing.
  void Retire() { retired_ = true; }

  const TableSchemas& schemas() const { return schemas_; }
  bool empty() const;
  // About the size of its records, in memory or not.
  size_t ByteSize() const;
  size_t SpilledBytes() const { return SumOverTables(&ValueTable::spilled_bytes); }

 private:
  struct UnfinishedCheckpoint {
    bool everything;
    OnDurable done;
    uint32_t next_group = 0;
  };

  ValueTable& OpenValues(const std::string& name, std::string_view schema);
  void Restore(const std::string& name, ValueTable& table);
  size_t SumOverTables(size_t (ValueTable::*measure)() const) const;
  size_t BufferedTimerBytes() const;
  size_t AllocatedBytes() const;
  void StoreTimers();
  void Journal(uint32_t key_group, bool everything);
  bool ShouldWriteEverything() const;
  void ContinueCheckpoint();
  void Evict();

  const uint32_t key_groups_;
  StateBudget& budget_;
  StateBudget::Share share_;

  StateJournal journal_;
  const BlockSink to_journal_;

  bool restoring_ = true;
  std::vector<Saved> saved_;
  std::vector<StateFileReader> readers_;  // For each of them.
  std::vector<bool> adopted_;

  TableSchemas schemas_;
  std::map<std::string, std::unique_ptr<ValueTable>> values_;
  std::map<std::string, std::unique_ptr<SortedTable>> sorted_;
  std::map<std::string, std::unique_ptr<TimerQueue>> timers_;
  uint32_t next_evicted_group_ = 0;
  std::optional<UnfinishedCheckpoint> unfinished_;
  bool retired_ = false;
};

}  // namespace millrace
