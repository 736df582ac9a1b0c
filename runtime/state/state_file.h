#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/env/file_system.h"
#include "runtime/state/state_block.h"

// The files in which checkpoints keep keyed state; docs/state.md has their format. Every call may block.
namespace millrace {

class StateFileWriter {
 public:
  StateFileWriter(FileSystem& files, std::string path);

  const std::string& path() const { return path_; }
  void Append(const StateBlock& block);
  // Makes the file whole and durable. Returns its size.
  uint64_t Finish();

 private:
  FileSystem& files_;
  const std::string path_;
  std::unique_ptr<WritableFile> file_;
  std::string buffer_;
  std::string index_;
  uint64_t size_ = 0;  // Of the blocks.
};

// Reads files as one, in which each key has the value of the latest block that names it. Throws Invalid for a
// file that is damaged; no record of a damaged block is ever visited.
class StateFileReader {
 public:
  using Section = std::pair<std::string, uint32_t>;  // A table and a key group.
  using Visit = std::function<void(const StateKey&, std::optional<std::string_view> value)>;

  // `paths` has those of each subtask in the order in which it wrote them.
  StateFileReader(FileSystem& files, const std::vector<std::string>& paths);

  uint64_t SizeOf(size_t file) const { return files_[file].size; }
  std::vector<Section> sections() const;
  // Visits each key once. Its memory grows with the section's keys, not with their values.
  void Read(const Section& section, const Visit& visit) const;
  // Visits every record as it was written, even of a key that comes again.
  void ReadInOrder(const Section& section, const Visit& visit) const;
  // Checks every block.
  void Verify() const;

 private:
  struct File {
    std::string path;
    std::unique_ptr<ReadableFile> content;
    uint64_t size;
  };
  struct Extent {
    size_t file;
    uint64_t offset;
    uint64_t size;
    uint64_t checksum;
  };

  void ReadIndex(uint64_t file_size);
  std::string ReadExtent(const Extent& extent) const;
  std::string ReadBlock(const Extent& extent) const;

  std::vector<File> files_;
  std::map<Section, std::vector<Extent>> blocks_;
};

// Reads all of a file. Throws Invalid, naming it, if it is missing or any checksum does not match.
void VerifyStateFile(FileSystem& files, const std::string& path);

}  // namespace millrace
