#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "runtime/data/batch.h"

namespace millrace {

namespace proto {
class Edge;
class RoutingTable;
}  // namespace proto

// Decides which of a producer's channels get each row.
class Partitioner {
 public:
  // Rows that stand for some of the last batch, and have one more column.
  struct Partials {
    Type type;
    Batch batch;
    std::vector<std::vector<uint32_t>> rows_by_channel;
    bool must_leave = false;  // No later row may overtake those so far. Earlier rows always go first.
  };

  virtual ~Partitioner() = default;
  virtual bool takes_rows() const { return true; }  // If not, batches are dropped.
  // Adds each row's position to the lists of its channels, once to each. The rows of a key keep their order.
  virtual void Route(const Batch& batch, std::span<std::vector<uint32_t>> rows_by_channel) = 0;
  // Null if it never makes any. The caller clears them after each Route.
  virtual Partials* partials() { return nullptr; }
  virtual void AdvanceTo(Watermark /*watermark*/) {}
};

// Null if every channel gets every row, so that batches can pass untouched. `routing` is the consumer's.
std::unique_ptr<Partitioner> MakePartitioner(const proto::Edge& edge, const proto::RoutingTable& routing,
                                             uint32_t producer, size_t channels);

}  // namespace millrace
