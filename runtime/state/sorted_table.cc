#include "runtime/state/sorted_table.h"

#include <algorithm>

namespace millrace {
namespace {

// A change moves half a node, and a checkpoint writes all of it.
constexpr size_t kFullNodeBytes = 2048;

size_t RoomyNodeCapacity(size_t size) {
  return size > kFullNodeBytes ? size : std::min(2 * size - sizeof(SortedNode::Header), kFullNodeBytes);
}

size_t SizeOfLoneEntry(std::string_view sub_key, std::string_view value) {
  return sizeof(SortedNode::Header) + SortedNode::SizeOfEntry(sub_key.size() + value.size());
}

// The shortest prefix of `after` that comes after `before`.
std::string_view ShortestSeparator(std::string_view before, std::string_view after) {
  return after.substr(0, std::ranges::mismatch(before, after).in2 - after.begin() + 1);
}

}  // namespace

StateKey SortedTable::KeyOfNode(StateHandle handle, NodeNumber number) const {
  const StateKey root = roots_.KeyOf(handle);
  node_key_.assign(root.bytes).append(RawBytes(__builtin_bswap64(number)));
  return {root.key_group, root.hash + static_cast<uint32_t>(number * 0x9e3779b97f4a7c15 >> 32), node_key_};
}

SortedNode SortedTable::Node(StateHandle handle, NodeNumber number) const {
  const Record* record = nodes_.Find(KeyOfNode(handle, number));
  MILLRACE_CHECK(record != nullptr);
  return SortedNode(record->value());
}

SortedNode SortedTable::LeafFor(StateHandle handle, std::string_view sub_key) const {
  SortedNode node = Root(handle);
  while (!node.is_leaf()) node = Node(handle, node.ChildAt(node.UpperBound(sub_key) - 1));
  return node;
}

SortedNode SortedTable::OuterLeaf(StateHandle handle, SortedNode node, bool first) const {
  while (!node.is_leaf()) node = Node(handle, node.ChildAt(first ? 0 : node.count() - 1));
  return node;
}

bool SortedTable::Descend(StateHandle handle, std::string_view sub_key) {
  path_.clear();
  NodeNumber number = kRoot;
  SortedNode node = Root(handle);
  while (!node.is_leaf()) {
    path_.push_back({number, node, node.UpperBound(sub_key) - 1});
    number = node.ChildAt(path_.back().index);
    node = Node(handle, number);
  }
  const size_t index = node.LowerBound(sub_key);
  path_.push_back({number, node, index});
  return index < node.count() && node.SubKeyAt(index) == sub_key;
}

char* SortedTable::WriteNode(StateHandle handle, NodeNumber number, size_t capacity) {
  if (number == kRoot) return roots_.Write(handle, capacity);
  const StateKey key = KeyOfNode(handle, number);
  Record* record = nodes_.Find(key);
  return nodes_.Write(key, record, capacity);
}

// Readies a node to be changed and to hold `size` bytes. It moves if that is too much for it, or far too
// little.
SortedNode& SortedTable::Open(StateHandle handle, Step& step, size_t size) {
  const SortedNode old = step.node;
  const bool fits = size <= old.capacity() && old.capacity() < 4 * size + 64;
  const size_t capacity = fits ? old.capacity() : RoomyNodeCapacity(size);
  char* bytes = WriteNode(handle, step.number, capacity);
  if (capacity == old.capacity()) return step.node;
  step.node = SortedNode(bytes, capacity, old.header().level);
  step.node.header().map_size = old.header().map_size;
  step.node.header().last_node = old.header().last_node;
  step.node.AppendFrom(old, 0, old.count());
  return step.node;
}

SortedNode::Header& SortedTable::OpenRootHeader(StateHandle handle) {
  roots_.Write(handle, Root(handle).capacity());
  return Root(handle).header();
}

void SortedTable::Put(StateHandle handle, std::string_view sub_key, std::string_view value) {
  if (!roots_.Contains(handle)) {
    // Without room to grow, since many maps never get a second entry.
    WriteLoneEntry(handle, kRoot, SizeOfLoneEntry(sub_key, value), sub_key, value).header().map_size = 1;
    return;
  }
  if (!Descend(handle, sub_key)) {
    ++OpenRootHeader(handle).map_size;
    const Step& leaf = path_.back();
    const size_t size = leaf.node.size() + SortedNode::SizeOfEntry(sub_key.size() + value.size());
    if (leaf.index == leaf.node.count() && size > kFullNodeBytes) return StartLeaf(handle, sub_key, value);
    return Insert(handle, path_.size() - 1, sub_key, value);
  }
  Step& leaf = path_.back();
  const size_t old_size = leaf.node.ValueAt(leaf.index).size();
  Open(handle, leaf, leaf.node.size() + std::max(value.size(), old_size) - old_size)
      .SetValue(leaf.index, value);
  SplitIfFull(handle, path_.size() - 1);
}

SortedNode SortedTable::WriteLoneEntry(StateHandle handle, NodeNumber number, size_t capacity,
                                       std::string_view sub_key, std::string_view value) {
  SortedNode leaf(WriteNode(handle, number, capacity), capacity, /*level=*/0);
  leaf.Insert(0, sub_key, value);
  return leaf;
}

// Entries often come in order. The full leaf then stays as it is, and need not be copied or checkpointed
// again.
void SortedTable::StartLeaf(StateHandle handle, std::string_view sub_key, std::string_view value) {
  const size_t depth = path_.size() - 1;
  const SortedNode full = path_[depth].node;
  const std::string_view separator = ShortestSeparator(full.SubKeyAt(full.count() - 1), sub_key);
  const NodeNumber right = ++OpenRootHeader(handle).last_node;
  WriteLoneEntry(handle, right, RoomyNodeCapacity(SizeOfLoneEntry(sub_key, value)), sub_key, value);
  if (depth == 0) WriteEntries(handle, ++OpenRootHeader(handle).last_node, full, 0, full.count());
  LinkSibling(handle, depth, separator, right);
}

void SortedTable::Insert(StateHandle handle, size_t depth, std::string_view sub_key, std::string_view value) {
  Step& step = path_[depth];
  const size_t size = step.node.size() + SortedNode::SizeOfEntry(sub_key.size() + value.size());
  Open(handle, step, size).Insert(step.index, sub_key, value);
  SplitIfFull(handle, depth);
}

void SortedTable::WriteEntries(StateHandle handle, NodeNumber number, const SortedNode& source, size_t first,
                               size_t last) {
  const size_t capacity = RoomyNodeCapacity(source.SizeOf(first, last));
  SortedNode(WriteNode(handle, number, capacity), capacity, source.header().level)
      .AppendFrom(source, first, last);
}

void SortedTable::SplitIfFull(StateHandle handle, size_t depth) {
  const Step step = path_[depth];
  const size_t count = step.node.count();
  // An inner node keeps two children however long their sub-keys are, so that the tree stays shallow.
  const size_t least = step.node.is_leaf() ? 1 : 2;
  if (step.node.size() <= kFullNodeBytes || count < 2 * least) return;
  // Its record is about to be written again, perhaps in place.
  const std::string copy(reinterpret_cast<const char*>(&step.node.header()), step.node.capacity());
  const SortedNode full(copy);
  // Entries that come in order leave full nodes behind.
  const size_t cut = step.index + 1 == count ? count - least : count / 2;
  const std::string_view separator =
      full.is_leaf() ? ShortestSeparator(full.SubKeyAt(cut - 1), full.SubKeyAt(cut)) : full.SubKeyAt(cut);

  const NodeNumber right = ++OpenRootHeader(handle).last_node;
  const NodeNumber left = depth == 0 ? ++OpenRootHeader(handle).last_node : step.number;
  WriteEntries(handle, left, full, 0, cut);
  WriteEntries(handle, right, full, cut, count);
  LinkSibling(handle, depth, separator, right);
}

// A root gets two children instead: `right`, and the latest node, to which its entries have moved.
void SortedTable::LinkSibling(StateHandle handle, size_t depth, std::string_view separator,
                              NodeNumber right) {
  if (depth > 0) {
    ++path_[depth - 1].index;
    return Insert(handle, depth - 1, separator, RawBytes(right));
  }
  const SortedNode::Header old = Root(handle).header();
  const NodeNumber left = old.last_node;
  const size_t capacity = RoomyNodeCapacity(sizeof(SortedNode::Header) +
                                            2 * SortedNode::SizeOfEntry(sizeof left) + separator.size());
  SortedNode root(roots_.Write(handle, capacity), capacity, old.level + 1);
  root.header().map_size = old.map_size;
  root.header().last_node = left;
  root.Insert(0, "", RawBytes(left));
  root.Insert(1, separator, RawBytes(right));
}

// Nodes are never merged: one that is sparse shrinks, and one that is empty goes.
void SortedTable::Erase(StateHandle handle, std::string_view sub_key) {
  if (!roots_.Contains(handle) || !Descend(handle, sub_key)) return;
  --OpenRootHeader(handle).map_size;
  for (; path_.back().node.count() == 1; path_.pop_back()) {
    if (path_.size() == 1) return roots_.Erase(handle);
    nodes_.EraseUnread(KeyOfNode(handle, path_.back().number), kFullNodeBytes);
  }
  Step& step = path_.back();
  Open(handle, step, step.node.size()).Remove(step.index);
}

void SortedTable::Clear(StateHandle handle) {
  if (!roots_.Contains(handle)) return;
  if (!Root(handle).is_leaf()) EraseChildren(handle, Root(handle));
  roots_.Erase(handle);
}

void SortedTable::EraseChildren(StateHandle handle, const SortedNode& node) {
  for (size_t index = 0; index < node.count(); ++index) {
    if (node.header().level > 1) EraseChildren(handle, Node(handle, node.ChildAt(index)));
    nodes_.EraseUnread(KeyOfNode(handle, node.ChildAt(index)), kFullNodeBytes);
  }
}

}  // namespace millrace
