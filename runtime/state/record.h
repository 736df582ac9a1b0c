#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace millrace {

// A key and its value in memory. They follow this header.
struct [[gnu::packed]] Record {
  static constexpr size_t kMostKeyBytes = (1 << 26) - 1;

  uint32_t hash;
  uint32_t value_size;
  uint32_t key_size : 26;
  uint32_t erased : 1;
  uint32_t used : 1;  // It has been looked up since eviction last passed by.
  // Whether the journal and the spill area hold some value for its key, and whether that is out of date.
  uint32_t in_journal : 1;
  uint32_t journal_is_behind : 1;
  uint32_t in_spill : 1;
  uint32_t spill_is_behind : 1;

  size_t size() const { return sizeof(Record) + key_size + value_size; }
  std::string_view key() const { return {reinterpret_cast<const char*>(this + 1), key_size}; }
  std::string_view value() const { return {key().data() + key_size, value_size}; }
  char* mutable_value() { return reinterpret_cast<char*>(this + 1) + key_size; }
};

}  // namespace millrace
