#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/env/executor.h"
#include "runtime/state/state_block.h"

namespace millrace {

class FileSystem;

// The durable history of one operator's state in one subtask: a list of files, oldest first, to which each
// checkpoint adds what has changed. Files are written, and merged when there are many, on I/O threads.
class StateJournal {
 public:
  struct File {
    std::string path;
    uint64_t size = 0;
  };

  struct Setup {
    FileSystem& files;
    Executor& io;
    std::string path_prefix;  // No other journal ever has the same.
    // Runs I/O, and fails the task with what it throws. Returns whether it succeeded.
    std::function<bool(const std::function<void()>&)> attempt;
    std::function<void()> wake;  // Called when it may no longer be congested.
  };

  explicit StateJournal(Setup setup);
  ~StateJournal();
  StateJournal(const StateJournal&) = delete;
  StateJournal& operator=(const StateJournal&) = delete;

  void Append(StateBlock block);
  // These two are only for a restore, which comes before all else and may block.
  // Goes on from a file that an earlier journal sealed.
  void Adopt(File file);
  // Writes before it returns.
  void AppendNow(const StateBlock& block);
  // The task should wait, since storage is not keeping up.
  bool congested() const;
  // All that it was given since it began or restarted. Merges may have dropped some of that.
  uint64_t appended_bytes() const { return appended_bytes_; }

  // Forgets all that came before.
  void Restart();
  // Makes all of it durable, and calls `done` on an I/O thread unless that fails. `live_bytes` is about the
  // size that it would have without the values that have been replaced.
  void Seal(uint64_t live_bytes, std::function<void(const std::vector<File>&)> done);

 private:
  class Writer;

  void PostGathered();

  const std::shared_ptr<Writer> writer_;
  std::vector<StateBlock> gathered_;
  size_t gathered_bytes_ = 0;
  uint64_t appended_bytes_ = 0;
};

}  // namespace millrace
