#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

struct FileInfo {
  std::string path;
  bool is_folder = false;
  uint64_t size = 0;
  int64_t modified_ms = 0;
};

class ReadableFile {
 public:
  virtual ~ReadableFile() = default;
  // Fills `buffer`, or as much of it as the file has left. Returns the number of bytes.
  virtual size_t ReadAt(uint64_t offset, std::span<char> buffer) = 0;
  // Reads only what is at hand without waiting, as in the page cache, so a task's thread may call it.
  // A short count says nothing about the end of the file.
  virtual size_t ReadCachedAt(uint64_t offset, std::span<char> buffer) = 0;
};

// Closed when it is destroyed. Until Sync, the file may be short or, in a remote store, missing.
class WritableFile {
 public:
  virtual ~WritableFile() = default;
  virtual void Append(std::string_view bytes) = 0;
  // Makes the content durable. The name needs FileSystem::SyncFolder. On S3 nothing can be appended
  // afterwards.
  virtual void Sync() = 0;
  // Says that what has been written will not be read soon, so it need not crowd other files out of memory.
  virtual void Uncache() {}
  // What waits in memory for a request to a remote store: a few megabytes at most.
  virtual size_t held_bytes() const { return 0; }
};

// A file that is durable, but that readers do not see until some process publishes it.
struct StagedFile {
  std::string path;  // Once it is published.
  uint64_t size = 0;
  std::string ticket;  // What else the store needs to find it.
};

// Writes a staged file. Destroying it leaves the file as it is.
class StagingFile {
 public:
  virtual ~StagingFile() = default;
  virtual void Append(std::string_view bytes) = 0;
  // Makes the content so far durable; more may follow. The name needs FileSystem::SyncFolder.
  virtual StagedFile Persist() = 0;
  // As for WritableFile. Persist need not lower it.
  virtual size_t held_bytes() const = 0;
  // Whether the file nears a limit of the store's, and should be ended.
  virtual bool full() const = 0;
};

// Thread-safe. Calls block, so they belong on Environment::io. A failure is an Error that names the path:
// Invalid if trying again cannot help (no such file, no permission), and otherwise Transient.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual std::optional<FileInfo> Stat(const std::string& path) = 0;
  // A folder's own entries, sorted by name.
  virtual std::vector<FileInfo> List(const std::string& folder) = 0;
  virtual std::unique_ptr<ReadableFile> Open(const std::string& path) = 0;
  // Replaces any file of that name.
  virtual std::unique_ptr<WritableFile> Create(const std::string& path) = 0;
  // Makes the folder and its parents, durably.
  virtual void CreateFolders(const std::string& path) = 0;
  virtual void SyncFolder(const std::string& path) = 0;
  // Of a file, within one store. Replaces `to` atomically, but on S3 `from` goes only afterwards.
  // Returns false if `from` does not exist.
  virtual bool Rename(const std::string& from, const std::string& to) = 0;
  // Removes a file, or a folder with all that it holds. A missing one is no error.
  virtual void Remove(const std::string& path) = 0;

  std::string ReadAll(const std::string& path);
  // After a crash the file is either whole or as it was before.
  virtual void WriteAtomically(const std::string& path, std::string_view bytes);

  // Staging. By default the file has a hidden name until it is renamed; on S3 it is an unfinished upload.
  // Makes the folder if need be. `path` must never have been used.
  virtual std::unique_ptr<StagingFile> Stage(const std::string& path);
  // May be repeated, by any process. Returns false if the file is neither staged nor published. The name
  // needs SyncFolder. For a file that may have grown since `file` was returned, see OpenStaged.
  virtual bool Publish(const StagedFile& file);
  // A missing or published one is no error.
  virtual void Discard(const StagedFile& file);
  // Whether it can still be published.
  virtual bool IsStaged(const StagedFile& file);
  // Null if the store does not let staged files be read. Such a store publishes just what `file` covers,
  // whatever was appended later; in the others that part must be copied to a new file.
  virtual std::unique_ptr<ReadableFile> OpenStaged(const StagedFile& file);
  // What is staged in `folder`, and in `depth` levels of key=value folders below it. Good only for Discard.
  virtual std::vector<StagedFile> ListStaged(const std::string& folder, size_t depth);
};

// The path that a user's "/data", "file:///data", "s3a://bucket/data" or "hdfs://host/data" means. A local
// one may be relative. Throws Invalid for an unknown scheme.
std::string PathFromUri(std::string_view uri);
// The same, but absolute and in normal form, so that it means one place to every process.
std::string AbsolutePathFromUri(std::string_view uri);
// The same, for what must be on this machine.
std::string LocalPathFromUri(std::string_view uri);

// "s3://bucket/a/b" is {"s3", "bucket", "/a/b"}. A local path has only the last.
struct PathParts {
  std::string_view scheme;
  std::string_view authority;
  std::string_view within;
};
PathParts SplitPath(std::string_view path);

std::string JoinPath(std::string_view folder, std::string_view name);
std::string_view FolderOf(std::string_view path);
std::string_view NameOf(std::string_view path);

}  // namespace millrace
