#include "runtime/state/state_file.h"

#include <ranges>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <xxhash.h>

namespace millrace {
namespace {

constexpr std::string_view kStateFileMagic = "MILLSTAT";
constexpr uint32_t kStateFileVersion = 1;
constexpr size_t kStateFileHeaderBytes = kStateFileMagic.size() + sizeof kStateFileVersion;
constexpr size_t kStateFileFooterBytes = 2 * sizeof(uint64_t);
// Smaller blocks are gathered, since a copy of them costs less than a write for each.
constexpr size_t kSmallBlockBytes = 32 << 10;
// Smaller files crowd nothing out of the page cache, and are the ones that are soon merged or handed over.
constexpr size_t kLeastUncachedBytes = 8 << 20;

uint64_t StateChecksum(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::string ReadStateBytes(ReadableFile& file, uint64_t offset, uint64_t size) {
  std::string bytes(size, '\0');
  if (file.ReadAt(offset, bytes) < size) throw Invalid("the state file is damaged: it is cut short");
  return bytes;
}

}  // namespace

StateFileWriter::StateFileWriter(FileSystem& files, std::string path)
    : files_(files), path_(std::move(path)) {
  files_.CreateFolders(std::string(FolderOf(path_)));
  file_ = files_.Create(path_);
  buffer_.append(kStateFileMagic).append(RawBytes(kStateFileVersion));
}

void StateFileWriter::Append(const StateBlock& block) {
  AppendSized(block.table, index_);
  index_.append(RawBytes(block.key_group)).append(RawBytes(uint64_t{block.records.size()}));
  index_.append(RawBytes(StateChecksum(block.records)));
  const uint64_t size_before = std::exchange(size_, size_ + block.records.size());
  // A large file thus keeps reusing the same few pages.
  if (size_ / kLeastUncachedBytes > size_before / kLeastUncachedBytes) file_->Uncache();
  const bool is_small = block.records.size() < kSmallBlockBytes;
  if (is_small) buffer_ += block.records;
  if (is_small && buffer_.size() < StateBlock::kFullBytes) return;
  file_->Append(buffer_);
  buffer_.clear();
  if (!is_small) file_->Append(block.records);
}

uint64_t StateFileWriter::Finish() {
  buffer_.append(index_).append(RawBytes(uint64_t{index_.size()})).append(RawBytes(StateChecksum(index_)));
  file_->Append(buffer_);
  file_->Sync();
  if (size_ >= kLeastUncachedBytes) file_->Uncache();
  file_ = nullptr;
  files_.SyncFolder(std::string(FolderOf(path_)));
  return kStateFileHeaderBytes + size_ + index_.size() + kStateFileFooterBytes;
}

StateFileReader::StateFileReader(FileSystem& files, const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    files_.push_back({path, files.Open(path), files.Stat(path).value_or(FileInfo()).size});
    try {
      ReadIndex(files_.back().size);
    } catch (const Error& error) {
      throw error.In(path);
    }
  }
}

void StateFileReader::ReadIndex(uint64_t file_size) {
  const size_t file = files_.size() - 1;
  ReadableFile& content = *files_[file].content;
  const std::string header = ReadStateBytes(content, 0, std::min<uint64_t>(file_size, kStateFileHeaderBytes));
  if (!header.starts_with(kStateFileMagic)) throw Invalid("the file is not a Millrace state file");
  if (const auto version = StateReader(header.substr(kStateFileMagic.size())).Read<uint32_t>();
      version != kStateFileVersion) {
    throw Invalid("the state file has format {}, but this version of Millrace reads format {}", version,
                  kStateFileVersion);
  }
  const uint64_t footer_offset = std::max(file_size, kStateFileFooterBytes) - kStateFileFooterBytes;
  const auto [index_size, checksum] =
      StateReader(ReadStateBytes(content, footer_offset, kStateFileFooterBytes))
          .Read<std::array<uint64_t, 2>>();
  if (index_size > footer_offset) throw Invalid("the state file is damaged: it does not end with an index");
  const std::string index = ReadExtent({file, footer_offset - index_size, index_size, checksum});

  uint64_t offset = kStateFileHeaderBytes;
  for (StateReader entries(index); !entries.done();) {
    const Section section{entries.ReadSized(), entries.Read<uint32_t>()};
    const Extent block{file, offset, entries.Read<uint64_t>(), entries.Read<uint64_t>()};
    blocks_[section].push_back(block);
    offset += block.size;
  }
}

std::string StateFileReader::ReadExtent(const Extent& extent) const {
  std::string bytes = ReadStateBytes(*files_[extent.file].content, extent.offset, extent.size);
  if (StateChecksum(bytes) != extent.checksum)
    throw Invalid("the state file is damaged: its checksum does not match");
  return bytes;
}

std::string StateFileReader::ReadBlock(const Extent& extent) const try {
  return ReadExtent(extent);
} catch (const Error& error) {
  throw error.In(files_[extent.file].path);
}

std::vector<StateFileReader::Section> StateFileReader::sections() const {
  std::vector<Section> sections;
  sections.reserve(blocks_.size());
  for (const auto& [section, blocks] : blocks_) sections.push_back(section);
  return sections;
}

void StateFileReader::Read(const Section& section, const Visit& visit) const {
  const auto found = blocks_.find(section);
  if (found == blocks_.end()) return;
  absl::flat_hash_set<std::pair<uint64_t, uint64_t>> seen;  // 128-bit hashes of keys.
  for (const Extent& extent : std::views::reverse(found->second)) {
    const StateBlock block{.key_group = section.second, .records = ReadBlock(extent)};
    block.ForEach([&](const StateKey& key, std::optional<std::string_view> value) {
      const XXH128_hash_t hash = XXH3_128bits(key.bytes.data(), key.bytes.size());
      if (seen.emplace(hash.low64, hash.high64).second) visit(key, value);
    });
  }
}

void StateFileReader::ReadInOrder(const Section& section, const Visit& visit) const {
  for (const Extent& extent : blocks_.at(section))
    StateBlock{.key_group = section.second, .records = ReadBlock(extent)}.ForEach(visit);
}

void StateFileReader::Verify() const {
  for (const auto& [section, extents] : blocks_) {
    for (const Extent& extent : extents) ReadBlock(extent);
  }
}

void VerifyStateFile(FileSystem& files, const std::string& path) { StateFileReader(files, {path}).Verify(); }

}  // namespace millrace
