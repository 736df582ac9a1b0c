#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/state/state_key.h"

namespace millrace {

// Changes to one key group of one table: the unit in which state files are written, checked and read.
// It does not both set and erase a key, and a later block overrides an earlier one.
struct StateBlock {
  static constexpr size_t kFullBytes = 256 << 10;
  static constexpr size_t kHeaderBytes = 3 * sizeof(uint32_t);  // Of each change.
  static constexpr uint32_t kErasedMark = UINT32_MAX;

  // No value erases the key.
  void Add(uint32_t hash, std::string_view key, std::optional<std::string_view> value) {
    const std::array header = {hash, static_cast<uint32_t>(key.size()),
                               value ? static_cast<uint32_t>(value->size()) : kErasedMark};
    records.append(RawBytes(header)).append(key).append(value.value_or(""));
  }

  // Calls `visit(key, value)` with what Add was given.
  template <typename Visit>
  void ForEach(Visit&& visit) const {
    for (StateReader reader(records); !reader.done();) {
      const auto [hash, key_size, value_size] = reader.Read<std::array<uint32_t, 3>>();
      const StateKey key{key_group, hash, reader.ReadBytes(key_size)};
      visit(key, value_size == kErasedMark ? std::nullopt : std::optional(reader.ReadBytes(value_size)));
    }
  }

  std::string table;
  uint32_t key_group = 0;
  std::string records;
};

using BlockSink = std::function<void(StateBlock)>;

// Cuts a run of changes into blocks.
class BlockCutter {
 public:
  // `likely_bytes` is a guess at all the changes, which spares growing a block bit by bit.
  BlockCutter(std::string table, uint32_t key_group, const BlockSink& sink, size_t likely_bytes = 0)
      : block_{std::move(table), key_group},
        sink_(sink),
        room_(std::min(likely_bytes, StateBlock::kFullBytes)) {}

  void Add(uint32_t hash, std::string_view key, std::optional<std::string_view> value) {
    const size_t size = StateBlock::kHeaderBytes + key.size() + value.value_or("").size();
    if (block_.records.size() + size > StateBlock::kFullBytes) Finish();
    if (block_.records.empty()) block_.records.reserve(std::max(room_, size));
    block_.Add(hash, key, value);
  }
  void Finish() {
    // Those who hold blocks count only their records.
    if (block_.records.capacity() > 2 * block_.records.size()) block_.records.shrink_to_fit();
    if (!block_.records.empty()) sink_({block_.table, block_.key_group, std::exchange(block_.records, {})});
  }

 private:
  StateBlock block_;
  const BlockSink& sink_;
  size_t room_;
};

}  // namespace millrace
