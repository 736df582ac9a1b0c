#include "runtime/state/suffixed_keys.h"

#include <algorithm>

#include <xxhash.h>

namespace millrace {
namespace {

uint32_t KeySuffixHash(std::string_view suffix) {
  return static_cast<uint32_t>(XXH3_64bits(suffix.data(), suffix.size()));
}

}  // namespace

uint32_t SuffixedKeys::Hash(const StateKey& key, std::string_view suffix) {
  return key.hash + KeySuffixHash(suffix);
}

StateKey SuffixedKeys::WithoutSuffix(const StateKey& suffixed, size_t suffix_size) {
  const size_t size = suffixed.bytes.size() - suffix_size;
  return {suffixed.key_group, suffixed.hash - KeySuffixHash(suffixed.bytes.substr(size)),
          suffixed.bytes.substr(0, size)};
}

void SuffixedKeys::Clear() {
  starts_.resize(1);
  keys_.clear();
}

uint32_t SuffixedKeys::Add(const StateKey& key, std::string_view suffix, uint32_t hash) {
  const size_t start = starts_.back();
  const size_t end = start + key.bytes.size() + suffix.size();
  if (end > bytes_.size()) bytes_.resize(2 * end);
  std::ranges::copy(suffix, std::ranges::copy(key.bytes, bytes_.data() + start).out);
  starts_.push_back(end);
  // Field by field, since a copy of a fresh key as a whole would stall on its parts.
  StateKey& added = keys_.emplace_back();
  added.key_group = key.key_group;
  added.hash = hash;
  return keys_.size() - 1;
}

std::span<const StateKey> SuffixedKeys::Finish() {
  for (size_t i = 0; i < keys_.size(); ++i) keys_[i] = At(i);
  return keys_;
}

}  // namespace millrace
