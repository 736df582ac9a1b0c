#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "runtime/state/record.h"
#include "runtime/state/record_holes.h"

namespace millrace {

// Records packed in pages. An erased one stays readable until Recycle, and its header until a record takes
// its place or the arena is drained.
class RecordArena {
 public:
  size_t live_bytes() const { return live_bytes_; }
  size_t allocated_bytes() const { return allocated_bytes_; }
  bool wasteful() const { return erased_bytes_ > live_bytes_; }

  // At the end of the arena.
  char* Allocate(size_t size);
  // An erased record to overwrite with `size` bytes, or null. ForEachNew may have passed its place.
  Record* Reuse(size_t size);
  void Erase(Record& record) {
    record.erased = 1;
    live_bytes_ -= record.size();
    erased_bytes_ += record.size();
    if (record.size() >= RecordHoles::kLeastBytes) lately_erased_.push_back(&record);
  }
  // Offers what has been erased to Reuse.
  void Recycle();

  // Calls `visit(record)` for the records, erased or not, that were allocated since the last call, or for
  // all.
  template <typename Visit>
  void ForEachNew(bool all, Visit&& visit) {
    if (all) seen_page_ = seen_bytes_ = 0;
    for (size_t page = seen_page_; page < pages_.size(); ++page) {
      pages_[page].ForEach(page == seen_page_ ? seen_bytes_ : 0, visit);
    }
    if (pages_.empty()) return;
    seen_page_ = pages_.size() - 1;
    seen_bytes_ = pages_.back().used;
  }

  // `visit` may erase its record.
  template <typename Visit>
  void ForEachLive(Visit&& visit) {
    for (Page& page : pages_) page.ForEachLive(visit);
  }

  // Empties the arena, calling `visit(record)` for each live record, which may allocate a copy. Pages are
  // freed on the way, so it never takes twice the memory. `foresee(record)` comes up to a page earlier.
  template <typename Foresee, typename Visit>
  void Drain(Foresee&& foresee, Visit&& visit) {
    RecordArena old = std::exchange(*this, {});
    for (Page& page : old.pages_) {
      page.ForEachLive(foresee);
      page.ForEachLive(visit);
      page = {};
    }
  }

 private:
  struct Page {
    // Each record tells where the next one is, so the processor cannot look ahead by itself.
    static constexpr size_t kReadAheadBytes = 1024;

    template <typename Visit>
    void ForEach(size_t from, Visit&& visit) {
      while (from < used) {
        auto& record = *reinterpret_cast<Record*>(bytes.get() + from);
        from += record.size();
        __builtin_prefetch(bytes.get() + std::min(from + kReadAheadBytes, used));
        visit(record);
      }
    }
    template <typename Visit>
    void ForEachLive(Visit& visit) {
      ForEach(0, [&](Record& record) {
        if (!record.erased) visit(record);
      });
    }

    std::unique_ptr<char[]> bytes;  // NOLINT(modernize-avoid-c-arrays): a vector would zero them.
    size_t capacity = 0;
    size_t used = 0;
  };

  // Makes an erased record of some free bytes.
  void AddHole(char* place, size_t size);

  std::vector<Page> pages_;
  std::vector<Record*> lately_erased_;
  std::unique_ptr<RecordHoles> holes_;  // Null while the arena is small.
  size_t live_bytes_ = 0;
  size_t erased_bytes_ = 0;
  size_t allocated_bytes_ = 0;
  size_t seen_page_ = 0;
  size_t seen_bytes_ = 0;
};

}  // namespace millrace
