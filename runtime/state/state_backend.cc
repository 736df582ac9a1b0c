#include "runtime/state/state_backend.h"

#include <algorithm>
#include <set>

#include "runtime/state/state_file.h"
#include "runtime/state/timer_queue.h"

namespace millrace {
namespace {

// State this small is written whole, which spares merging.
constexpr size_t kSmallStateBytes = 4 << 10;
constexpr size_t kRestoredBytesBetweenTrims = 32 << 10;

}  // namespace

StateBackend::StateBackend(uint32_t key_groups, StateBudget& budget, const StateJournal::Setup& journal,
                           std::vector<Saved> saved)
    : key_groups_(key_groups),
      budget_(budget),
      share_(budget),
      journal_(journal),
      to_journal_([this](StateBlock block) {
        restoring_ ? journal_.AppendNow(block) : journal_.Append(std::move(block));
      }),
      saved_(std::move(saved)) {
  for (const Saved& part : saved_) {
    const StateFileReader& reader = readers_.emplace_back(journal.files, part.paths);
    const std::set<uint32_t> here(part.key_groups.begin(), part.key_groups.end());
    const auto comes_here = [&](const StateFileReader::Section& section) {
      return here.contains(section.second);
    };
    adopted_.push_back(part.is_own && std::ranges::all_of(reader.sections(), comes_here));
    for (size_t file = 0; adopted_.back() && file < part.paths.size(); ++file)
      journal_.Adopt({part.paths[file], reader.SizeOf(file)});
  }
}

StateBackend::~StateBackend() = default;

ValueTable& StateBackend::Values(std::string_view name, std::string_view schema) {
  return OpenValues(std::string(name), schema);
}

SortedTable& StateBackend::Sorted(std::string_view name, std::string_view schema) {
  ValueTable& roots = OpenValues(fmt::format("{}/roots", name), schema);
  ValueTable& nodes = OpenValues(fmt::format("{}/nodes", name), schema);
  std::unique_ptr<SortedTable>& table = sorted_[std::string(name)];
  if (!table) table = std::make_unique<SortedTable>(roots, nodes);
  return *table;
}

TimerQueue& StateBackend::Timers(std::string_view name, std::string_view schema) {
  ValueTable& roots = OpenValues(fmt::format("{}/timer roots", name), schema);
  ValueTable& nodes = OpenValues(fmt::format("{}/timer nodes", name), schema);
  const auto found = timers_.find(std::string(name));
  if (found != timers_.end()) return *found->second;
  return *timers_.emplace(name, std::make_unique<TimerQueue>(roots, nodes)).first->second;
}

ValueTable& StateBackend::OpenValues(const std::string& name, std::string_view schema) {
  if (const auto found = values_.find(name); found != values_.end()) {
    MILLRACE_CHECK(schemas_[name] == schema);
    return *found->second;
  }
  MILLRACE_CHECK(restoring_);
  schemas_[name] = schema;
  ValueTable& table =
      *(values_[name] = std::make_unique<ValueTable>(name, key_groups_, to_journal_, budget_.spill()));
  Restore(name, table);
  return table;
}

void StateBackend::Restore(const std::string& name, ValueTable& table) {
  size_t untrimmed_bytes = 0;
  for (size_t part = 0; part < saved_.size(); ++part) {
    const auto load = [&](const StateKey& key, std::optional<std::string_view> value) {
      if (!value) return;
      table.Restore(key, *value, adopted_[part]);
      untrimmed_bytes += sizeof(Record) + key.bytes.size() + value->size();
      if (untrimmed_bytes < kRestoredBytesBetweenTrims) return;
      untrimmed_bytes = 0;
      Trim();
    };
    const auto schema = saved_[part].schemas.find(name);
    if (schema == saved_[part].schemas.end()) continue;
    if (schema->second != schemas_[name]) {
      throw Invalid("the saved state holds {}, but the job now needs {}; undo the change or start afresh",
                    schema->second, schemas_[name]);
    }
    for (const uint32_t key_group : saved_[part].key_groups) readers_[part].Read({name, key_group}, load);
  }
}

void StateBackend::FinishRestore() {
  restoring_ = false;
  saved_.clear();
  readers_.clear();
}

size_t StateBackend::SumOverTables(size_t (ValueTable::*measure)() const) const {
  size_t bytes = 0;
  for (const auto& [name, table] : values_) bytes += std::invoke(measure, *table);
  return bytes;
}

size_t StateBackend::BufferedTimerBytes() const {
  size_t bytes = 0;
  for (const auto& [name, timers] : timers_) bytes += timers->buffered_bytes();
  return bytes;
}

bool StateBackend::empty() const {
  return BufferedTimerBytes() == 0 &&
         std::ranges::all_of(values_, [](const auto& table) { return table.second->empty(); });
}

size_t StateBackend::ByteSize() const { return SumOverTables(&ValueTable::ByteSize) + BufferedTimerBytes(); }

size_t StateBackend::AllocatedBytes() const {
  return SumOverTables(&ValueTable::AllocatedBytes) + BufferedTimerBytes();
}

void StateBackend::StoreTimers() {
  for (const auto& [name, timers] : timers_) timers->StoreBuffered();
}

void StateBackend::Trim() {
  if (unfinished_) return ContinueCheckpoint();
  share_.Set(AllocatedBytes());
  if (share_.IsTooLarge()) Evict();
  if (share_.HasRoomToCopy(SumOverTables(&ValueTable::changed_bytes))) return;
  for (uint32_t key_group = 0; key_group < key_groups_; ++key_group) Journal(key_group, /*everything=*/false);
}

void StateBackend::Journal(uint32_t key_group, bool everything) {
  for (const auto& [name, table] : values_) table->Journal(key_group, everything);
}

// A group gives up what has not been used since its last turn, so two turns of all leave only what handles
// refer to. A slow journal ends it early: the task then waits, and nothing grows.
void StateBackend::Evict() {
  if (BufferedTimerBytes() > AllocatedBytes() / 8) StoreTimers();
  for (uint32_t turn = 0; turn < 2 * key_groups_ && share_.IsTooLarge() && !congested(); ++turn) {
    for (const auto& [name, table] : values_) table->Evict(next_evicted_group_);
    next_evicted_group_ = (next_evicted_group_ + 1) % key_groups_;
    share_.Set(AllocatedBytes());
  }
}

void StateBackend::Checkpoint(OnDurable done) {
  MILLRACE_CHECK(!unfinished_);
  if (retired_) {
    journal_.Restart();
    return journal_.Seal(0, std::move(done));
  }
  StoreTimers();
  const bool everything = ShouldWriteEverything();
  if (everything) journal_.Restart();
  unfinished_ = UnfinishedCheckpoint{everything, std::move(done)};
  ContinueCheckpoint();
}

// That frees the files so far. It pays if it costs little more than the changes, and the files would
// otherwise hold much that is out of date, which they do not if the state has only grown.
bool StateBackend::ShouldWriteEverything() const {
  if (std::ranges::any_of(values_, [](const auto& table) { return table.second->has_spilled(); }))
    return false;
  const size_t live = ByteSize();
  const size_t changed = SumOverTables(&ValueTable::changed_bytes);
  return live <= kSmallStateBytes ||
         (live <= 2 * changed && journal_.appended_bytes() + changed >= live / 2 * 3);
}

void StateBackend::ContinueCheckpoint() {
  auto& [everything, done, key_group] = unfinished_.value();
  for (; key_group < key_groups_; ++key_group) {
    if (journal_.congested()) return;
    Journal(key_group, everything);
  }
  journal_.Seal(ByteSize(), std::move(done));
  unfinished_.reset();
}

}  // namespace millrace
