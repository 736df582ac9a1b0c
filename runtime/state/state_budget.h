#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

#include "runtime/state/spill_store.h"

namespace millrace {

// The memory that all the state of a TaskManager shares, and the disk beyond it. Thread-safe.
class StateBudget {
 public:
  // One operator's use of it.
  class Share {
   public:
    explicit Share(StateBudget& budget) : budget_(budget) {}
    ~Share() { Set(0); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    void Set(size_t bytes) {
      if (bytes == bytes_) return;
      if (bytes_ == 0) ++budget_.users_;
      if (bytes == 0) --budget_.users_;
      budget_.used_ += bytes - std::exchange(bytes_, bytes);
    }

    // The large give way first. An idle one only looks at each barrier, so it does so before the budget is
    // spent, and the small need not make up for it.
    bool IsTooLarge() const {
      const size_t used = budget_.used_;
      const size_t limit = budget_.limit_;
      return (used > limit / 8 * 7 && bytes_ > Fair()) || (used > limit && bytes_ > Fair() / 4);
    }
    // A checkpoint copies what has changed in a key group, which may be all that has, and takes memory too.
    bool HasRoomToCopy(size_t bytes) const {
      return budget_.used_ <= budget_.limit_ / 2 || bytes <= Fair() / 4;
    }

   private:
    size_t Fair() const { return budget_.limit_ / std::max<size_t>(budget_.users_, 1); }

    StateBudget& budget_;
    size_t bytes_ = 0;
  };

  StateBudget(size_t limit, std::unique_ptr<SpillStore> spill) : limit_(limit), spill_(std::move(spill)) {}

  SpillStore& spill() const { return *spill_; }

 private:
  const size_t limit_;
  const std::unique_ptr<SpillStore> spill_;
  std::atomic<size_t> used_ = 0;
  std::atomic<size_t> users_ = 0;
};

}  // namespace millrace
