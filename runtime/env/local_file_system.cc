#include "runtime/env/local_file_system.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "runtime/base/error.h"

namespace millrace {
namespace {

[[noreturn]] void FailOnFile(std::string_view action, std::string_view path, int code = errno) {
  const bool lasting = code == ENOENT || code == EACCES || code == EPERM || code == ENOTDIR ||
                       code == EISDIR || code == EEXIST || code == ENAMETOOLONG || code == ELOOP ||
                       code == EROFS;
  throw Error(lasting ? Error::Kind::kInvalid : Error::Kind::kTransient,
              fmt::format("cannot {} {}: {}", action, path, std::generic_category().message(code)));
}

class LocalFile final : public ReadableFile, public WritableFile {
 public:
  LocalFile(std::string path, int flags, std::string_view action)
      : path_(std::move(path)), descriptor_(open(path_.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) FailOnFile(action, path_);
  }
  LocalFile(const LocalFile&) = delete;
  ~LocalFile() override { close(descriptor_); }

  size_t ReadAt(uint64_t offset, std::span<char> buffer) override {
    size_t filled = 0;
    while (filled < buffer.size()) {
      const ssize_t count =
          TEMP_FAILURE_RETRY(pread(descriptor_, &buffer[filled], buffer.size() - filled, offset + filled));
      if (count < 0) FailOnFile("read", path_);
      if (count == 0) break;
      filled += count;
    }
    return filled;
  }

  size_t ReadCachedAt(uint64_t offset, std::span<char> buffer) override {
    const iovec target{buffer.data(), buffer.size()};
    // A real error comes up again in the ReadAt that follows.
    return std::max<ssize_t>(0, preadv2(descriptor_, &target, 1, offset, RWF_NOWAIT));
  }

  void Append(std::string_view bytes) override {
    // The disk starts early, so that Sync has little left to wait for. Sync reports any failure here.
    if (unflushed_bytes_ >= kWriteBehindBytes) {
      sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
      unflushed_bytes_ = 0;
    }
    unflushed_bytes_ += bytes.size();
    while (!bytes.empty()) {
      const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor_, bytes.data(), bytes.size()));
      if (count < 0) FailOnFile("write", path_);
      bytes.remove_prefix(count);
    }
  }

  void Sync() override {
    if (fsync(descriptor_) != 0) FailOnFile("sync", path_);
  }

  void Uncache() override { posix_fadvise(descriptor_, 0, 0, POSIX_FADV_DONTNEED); }

 private:
  static constexpr size_t kWriteBehindBytes = 4 << 20;

  std::string path_;
  int descriptor_;
  size_t unflushed_bytes_ = 0;
};

class PosixFileSystem final : public FileSystem {
 public:
  std::optional<FileInfo> Stat(const std::string& path) override {
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
      FailOnFile("look at", path);
    }
    return FileInfo{path, S_ISDIR(status.st_mode), static_cast<uint64_t>(status.st_size),
                    status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000};
  }

  std::vector<FileInfo> List(const std::string& folder) override {
    std::vector<FileInfo> entries;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; entry != end;
         entry.increment(error)) {
      // An entry may be renamed or removed while the folder is being listed.
      if (std::optional<FileInfo> info = Stat(entry->path())) entries.push_back(std::move(*info));
    }
    if (error) FailOnFile("list", folder, error.value());
    std::ranges::sort(entries, {}, &FileInfo::path);
    return entries;
  }

  std::unique_ptr<ReadableFile> Open(const std::string& path) override {
    // Without O_NONBLOCK, opening a named pipe would wait for ever; with it, the first read reports it.
    return std::make_unique<LocalFile>(path, O_RDONLY | O_NONBLOCK, "open");
  }

  std::unique_ptr<WritableFile> Create(const std::string& path) override {
    return std::make_unique<LocalFile>(path, O_WRONLY | O_CREAT | O_TRUNC, "create");
  }

  void CreateFolders(const std::string& path) override {
    const std::optional<FileInfo> existing = Stat(path);
    if (existing && existing->is_folder) return;
    if (existing) FailOnFile("create the folder", path, EEXIST);
    const std::string parent(FolderOf(path));
    if (parent != path) CreateFolders(parent);
    if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) FailOnFile("create the folder", path);
    SyncFolder(parent);
  }

  void SyncFolder(const std::string& path) override {
    LocalFile(path, O_RDONLY | O_DIRECTORY, "sync").Sync();
  }

  bool Rename(const std::string& from, const std::string& to) override {
    if (rename(from.c_str(), to.c_str()) == 0) return true;
    const int code = errno;
    if (code == ENOENT && !Stat(from)) return false;
    FailOnFile("rename", from, code);
  }

  void Remove(const std::string& path) override {
    std::error_code error;
    std::filesystem::remove_all(path, error);
    if (error && error != std::errc::no_such_file_or_directory) FailOnFile("remove", path, error.value());
  }
};

}  // namespace

FileSystem& LocalFileSystem() {
  static PosixFileSystem files;
  return files;
}

}  // namespace millrace
