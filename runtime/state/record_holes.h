#pragma once

#include <array>
#include <cstdint>

#include "runtime/state/record.h"

namespace millrace {

// Erased records by size, so that new ones can take their places. Each holds the link to the next of its
// class.
class RecordHoles {
 public:
  // Smaller ones are not worth the search.
  static constexpr size_t kLeastBytes = 64;

  void Add(Record& hole);
  // Removes one that has just `size` bytes, or that and room for another header. Null if none is at hand.
  Record* Take(size_t size);

 private:
  static constexpr size_t kClasses = 64;

  Record* Pop(size_t size_class);

  std::array<Record*, kClasses> latest_{};
  uint64_t filled_classes_ = 0;
};

}  // namespace millrace
