#include <algorithm>
#include <utility>
#include <vector>

#include "runtime/operators/ranking/buckets.h"
#include "runtime/operators/ranking/rank_store.h"
#include "runtime/state/value_table.h"

namespace millrace {
namespace {

// A value is a partition's best rows in order: the sort key and then the row, each after its length.
class PackedRankStore final : public RankStore {
 public:
  explicit PackedRankStore(RankStoreSpec spec)
      : range_(spec.range), order_(std::move(spec.order)), table_(spec.state.Values("rows", spec.schema)) {}

  void Resolve(std::span<const StateKey> keys) override { table_.Resolve(keys); }
  bool Contains(StateHandle partition) const override { return table_.Contains(partition); }

  // Only the rows that get into their partition are encoded.
  void Prepare(const Batch& batch, std::span<const uint32_t> partition_of_row, size_t partitions) override {
    order_.Encode(batch);
    rows_of_partition_.Fill(partition_of_row, partitions);
    entrants_.clear();
    entrant_starts_.assign(1, 0);
    for (StateHandle partition = 0; partition < partitions; ++partition) {
      if (partition + kPartitionsAhead < partitions) Prefetch(partition + kPartitionsAhead);
      ChooseEntrants(partition);
      entrant_starts_.push_back(entrants_.size());
    }
    std::vector<const Column*> columns;
    columns.reserve(batch.columns.size());
    for (const ColumnPtr& column : batch.columns) columns.push_back(column.get());
    encoder_.Encode(columns, entrants_);
  }

  bool Apply(StateHandle partition, RankChanges* changes) override {
    if (entrant_starts_[partition] == entrant_starts_[partition + 1]) return false;
    Load(partition);
    const size_t staying = Merge(entrant_starts_[partition], entrant_starts_[partition + 1]);
    if (changes != nullptr) range_.changes_by_rank() ? ReportRanks(*changes) : ReportMoves(staying, *changes);
    Store(partition);
    return true;
  }

  bool Report(StateHandle partition, size_t /*most_rows*/, RankChanges& changes) override {
    Load(partition);
    for (uint64_t rank = range_.first; rank <= before_.size(); ++rank) {
      changes.Add(RowKind::kInsert, before_[rank - 1].row, rank);
    }
    return true;
  }

  void Erase(StateHandle partition) override { table_.Erase(partition); }

 private:
  static constexpr uint64_t kUnranked = 0;
  static constexpr size_t kPartitionsAhead = 2;

  struct Entry {
    std::string_view order;
    std::string_view row;
    uint64_t former_rank;
  };

  // Each part tells where the next one is, so Load would wait for one cache line after the other.
  void Prefetch(StateHandle partition) const {
    constexpr size_t kCacheLineBytes = 64;
    if (!table_.Contains(partition)) return;
    const std::string_view value = table_.Get(partition);
    for (size_t at = 0; at < value.size(); at += kCacheLineBytes) __builtin_prefetch(&value[at]);
  }

  void Load(StateHandle partition) {
    before_.clear();
    if (!table_.Contains(partition)) return;
    const std::string_view value = table_.Get(partition);
    for (const char* from = value.data(); from < value.data() + value.size();) {
      Entry& entry = before_.emplace_back();
      entry.order = ReadPart(from);
      entry.row = ReadPart(from);
      entry.former_rank = before_.size();
    }
  }

  static std::string_view ReadPart(const char*& from) {
    const auto size = ReadRaw<uint32_t>(from);
    return {std::exchange(from, from + size), size};
  }

  bool Overtakes(std::string_view later, std::string_view earlier) const {
    return range_.later_wins ? later <= earlier : later < earlier;
  }

  // Appends them to entrants_, best first.
  void ChooseEntrants(StateHandle partition) {
    Load(partition);
    const size_t start = entrants_.size();
    for (const uint32_t row : rows_of_partition_[partition]) {
      const std::string_view order = order_[row];
      if (entrants_.size() - start == range_.last) {
        if (!Overtakes(order, order_[entrants_.back()])) continue;
        entrants_.pop_back();
      } else if (before_.size() == range_.last && !Overtakes(order, before_.back().order)) {
        continue;
      }
      const auto stays_ahead = [&](uint32_t other) { return !Overtakes(order, order_[other]); };
      entrants_.insert(std::partition_point(entrants_.begin() + start, entrants_.end(), stays_ahead), row);
    }
  }

  // Makes after_ of before_ and these entrants. Returns how many rows of before_ stay.
  size_t Merge(size_t entrant, size_t end) {
    after_.clear();
    size_t staying = 0;
    while (after_.size() < range_.last && (entrant < end || staying < before_.size())) {
      if (entrant < end &&
          (staying == before_.size() || Overtakes(order_[entrants_[entrant]], before_[staying].order))) {
        after_.push_back({order_[entrants_[entrant]], encoder_[entrant], kUnranked});
        ++entrant;
      } else {
        after_.push_back(before_[staying++]);
      }
    }
    return staying;
  }

  void ReportRanks(RankChanges& changes) {
    const auto list_result = [&](const std::vector<Entry>& entries, std::vector<std::string_view>& rows) {
      rows.clear();
      for (size_t i = range_.first - 1; i < entries.size(); ++i) rows.push_back(entries[i].row);
    };
    list_result(before_, result_before_);
    list_result(after_, result_after_);
    changes.Replace(range_.first, result_before_, result_after_);
  }

  // A row's rank only grows, so it enters the result from before `first` and leaves it past `last`.
  void ReportMoves(size_t staying, RankChanges& changes) const {
    for (const Entry& entry : std::span(before_).subspan(staying)) {
      if (entry.former_rank >= range_.first) changes.Add(RowKind::kDelete, entry.row, entry.former_rank);
    }
    for (uint64_t rank = range_.first; rank <= after_.size(); ++rank) {
      const Entry& entry = after_[rank - 1];
      if (entry.former_rank < range_.first) changes.Add(RowKind::kInsert, entry.row, rank);
    }
  }

  void Store(StateHandle partition) {
    size_t size = 0;
    for (const Entry& entry : after_) size += 2 * sizeof(uint32_t) + entry.order.size() + entry.row.size();
    // Rows that stay are read from the old value, which Write reuses if the size is the same.
    const bool overlaps =
        std::ranges::any_of(after_, &Entry::former_rank) && table_.Get(partition).size() == size;
    if (overlaps && scratch_.size() < size) scratch_.resize(size);
    char* to = overlaps ? scratch_.data() : table_.Write(partition, size);
    for (const Entry& entry : after_) {
      for (const std::string_view part : {entry.order, entry.row}) {
        WriteRaw(static_cast<uint32_t>(part.size()), to);
        to += part.copy(to, part.size());
      }
    }
    if (overlaps) scratch_.copy(table_.Write(partition, size), size);
  }

  RankRange range_;
  OrderEncoder order_;
  ValueTable& table_;

  Buckets rows_of_partition_;
  std::vector<uint32_t> entrants_;  // Rows of the batch, by partition.
  std::vector<size_t> entrant_starts_;
  RowEncoder encoder_;  // Holds the entrants.

  std::vector<Entry> before_;
  std::vector<Entry> after_;
  std::vector<std::string_view> result_before_;
  std::vector<std::string_view> result_after_;
  std::string scratch_;
};

}  // namespace

std::unique_ptr<RankStore> MakePackedRankStore(RankStoreSpec spec) {
  return std::make_unique<PackedRankStore>(std::move(spec));
}

}  // namespace millrace
