#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/state/sorted_map.h"
#include "runtime/state/value_table.h"

namespace millrace {

// A SortedMap for each key. A key exists while its map is not empty.
//
// Each map is a B+ tree whose nodes are records. So a small map is one record, and a map of millions is
// changed, checkpointed and spilled a node at a time.
class SortedTable {
 public:
  SortedTable(ValueTable& roots, ValueTable& nodes) : roots_(roots), nodes_(nodes) {}

  // Looks up distinct keys. Until the next call, handle `i` stands for `keys[i]`, whose bytes must stay put.
  void Resolve(std::span<const StateKey> keys) {
    roots_.Resolve(keys);
    nodes_.Resolve({});  // Lets it reclaim memory.
  }

  SortedMap Get(StateHandle handle) const { return {*this, handle}; }
  // `value`, and a `sub_key` that is new, must not lie in this key's map.
  void Put(StateHandle handle, std::string_view sub_key, std::string_view value);
  void Erase(StateHandle handle, std::string_view sub_key);
  void Clear(StateHandle handle);

  bool empty() const { return roots_.empty(); }
  uint32_t key_groups() const { return roots_.key_groups(); }

 private:
  friend class SortedMap;
  using NodeNumber = uint64_t;
  static constexpr NodeNumber kRoot = 0;

  // A node on the way to a sub-key, and the entry in it.
  struct Step {
    NodeNumber number;
    SortedNode node;
    size_t index;
  };

  SortedNode Root(StateHandle handle) const { return SortedNode(roots_.Get(handle)); }
  SortedNode Node(StateHandle handle, NodeNumber number) const;
  StateKey KeyOfNode(StateHandle handle, NodeNumber number) const;
  SortedNode LeafFor(StateHandle handle, std::string_view sub_key) const;
  SortedNode OuterLeaf(StateHandle handle, SortedNode node, bool first) const;

  // Fills `path_`, and returns whether the sub-key is there.
  bool Descend(StateHandle handle, std::string_view sub_key);
  char* WriteNode(StateHandle handle, NodeNumber number, size_t capacity);
  SortedNode& Open(StateHandle handle, Step& step, size_t size);
  SortedNode::Header& OpenRootHeader(StateHandle handle);
  void WriteEntries(StateHandle handle, NodeNumber number, const SortedNode& source, size_t first,
                    size_t last);
  void Insert(StateHandle handle, size_t depth, std::string_view sub_key, std::string_view value);
  SortedNode WriteLoneEntry(StateHandle handle, NodeNumber number, size_t capacity, std::string_view sub_key,
                            std::string_view value);
  void StartLeaf(StateHandle handle, std::string_view sub_key, std::string_view value);
  void SplitIfFull(StateHandle handle, size_t depth);
  void LinkSibling(StateHandle handle, size_t depth, std::string_view separator, NodeNumber right);
  void EraseChildren(StateHandle handle, const SortedNode& node);

  ValueTable& roots_;
  ValueTable& nodes_;
  std::vector<Step> path_;
  mutable std::string node_key_;
};

}  // namespace millrace
