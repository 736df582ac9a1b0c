#include "runtime/state/state_journal.h"

#include <atomic>
#include <exception>
#include <optional>
#include <span>

#include "runtime/env/strand.h"
#include "runtime/state/state_file.h"

namespace millrace {
namespace {

constexpr size_t kMostUnwrittenJournalBytes = 32 << 20;
constexpr size_t kJournalBytesInOnePost = 1 << 20;
constexpr size_t kToleratedJournalWaste = 1 << 20;

// Beside reading large state, a few more files cost a restore little, and merging them would cost much.
size_t MostJournalFiles(uint64_t live_bytes) { return std::clamp<uint64_t>(live_bytes / (8 << 20), 12, 64); }

// Picks the first of the newest files that are worth merging, if any are.
std::optional<size_t> FirstFileToMerge(std::span<const StateJournal::File> files, uint64_t live_bytes) {
  uint64_t total = 0;
  for (const StateJournal::File& file : files) total += file.size;
  if (files.size() > 1 && total > 3 * live_bytes + kToleratedJournalWaste) return 0;
  if (files.size() <= MostJournalFiles(live_bytes)) return std::nullopt;
  // A file is merged only with as much again, so each byte is rewritten a logarithmic number of times.
  size_t first = 0;
  for (; first + 2 < files.size() && 2 * files[first].size > total; ++first) total -= files[first].size;
  return first;
}

// Joins a run of files into one, beside the checkpoints that go on meanwhile.
struct JournalMerge {
  void Run(FileSystem& files, const std::atomic<bool>& stopped) {
    const StateFileReader reader(files, inputs);
    StateFileWriter writer(files, output.path);
    const BlockSink append = [&](const StateBlock& block) { writer.Append(block); };
    for (const StateFileReader::Section& section : reader.sections()) {
      if (abandoned || stopped) return;
      BlockCutter blocks(section.first, section.second, append);
      reader.Read(section, [&](const StateKey& key, std::optional<std::string_view> value) {
        if (value || first > 0)
          blocks.Add(key.hash, key.bytes, value);  // An older file may hold what it erases.
      });
      blocks.Finish();
    }
    output.size = writer.Finish();
  }

  size_t first = 0;
  std::vector<std::string> inputs;
  StateJournal::File output;
  std::exception_ptr failure;
  std::atomic<bool> abandoned = false;
};

}  // namespace

// Works on a strand. The JobManager removes a file once checkpoints have stopped naming it. This removes
// those that none names.
class StateJournal::Writer : public std::enable_shared_from_this<Writer> {
 public:
  explicit Writer(Setup setup) : setup_(std::move(setup)), strand_(setup_.io) {}

  void Post(std::function<void(Writer&)> work) {
    strand_.Post([self = shared_from_this(), work = std::move(work)] {
      // After a failure a change may be missing, so nothing may be sealed.
      if (!self->stopped && !self->setup_.attempt([&] { work(*self); })) self->stopped = true;
    });
  }

  void Append(const StateBlock& block) {
    if (!open_) open_.emplace(setup_.files, NextPath());
    open_->Append(block);
  }

  void Adopt(File file) { files_.push_back(std::move(file)); }

  void CountWritten(size_t bytes) {
    if (unwritten_bytes.fetch_sub(bytes) > kMostUnwrittenJournalBytes) setup_.wake();
  }

  void Restart() {
    if (merge_) std::exchange(merge_, nullptr)->abandoned = true;
    if (open_) unnamed_.push_back(open_->path());
    open_.reset();
    files_.clear();
    for (const std::string& path : std::exchange(unnamed_, {})) setup_.files.Remove(path);
  }

  const std::vector<File>& Seal(uint64_t live_bytes) {
    if (open_) files_.push_back({open_->path(), open_->Finish()});
    open_.reset();
    unnamed_.clear();
    if (const auto first = FirstFileToMerge(files_, live_bytes); first && !merge_) BeginMerge(*first);
    return files_;
  }

  std::atomic<size_t> unwritten_bytes = 0;
  std::atomic<bool> stopped = false;

 private:
  std::string NextPath() { return fmt::format("{}-{}", setup_.path_prefix, files_made_++); }

  void BeginMerge(size_t first) {
    merge_ = std::make_shared<JournalMerge>();
    merge_->first = first;
    for (const File& file : std::span(files_).subspan(first)) merge_->inputs.push_back(file.path);
    merge_->output.path = NextPath();
    setup_.io.Post([self = shared_from_this(), merge = merge_] {
      try {
        merge->Run(self->setup_.files, self->stopped);
      } catch (...) {
        merge->failure = std::current_exception();  // Expected if it was abandoned, and its inputs removed.
      }
      self->Post([merge](Writer& writer) { writer.EndMerge(*merge); });
    });
  }

  void EndMerge(const JournalMerge& merge) {
    if (merge.abandoned) return setup_.files.Remove(merge.output.path);
    if (merge.failure) std::rethrow_exception(merge.failure);
    const auto first = files_.begin() + merge.first;
    *first = merge.output;
    files_.erase(first + 1, first + merge.inputs.size());
    unnamed_.push_back(merge.output.path);
    merge_ = nullptr;
  }

  const Setup setup_;
  const Strand strand_;
  std::vector<File> files_;
  std::vector<std::string> unnamed_;
  std::optional<StateFileWriter> open_;
  std::shared_ptr<JournalMerge> merge_;
  uint64_t files_made_ = 0;
};

StateJournal::StateJournal(Setup setup) : writer_(std::make_shared<Writer>(std::move(setup))) {}

StateJournal::~StateJournal() { writer_->stopped = true; }

void StateJournal::Append(StateBlock block) {
  appended_bytes_ += block.records.size();
  gathered_bytes_ += block.records.size();
  gathered_.push_back(std::move(block));
  if (gathered_bytes_ >= kJournalBytesInOnePost) PostGathered();
}

void StateJournal::Adopt(File file) {
  appended_bytes_ += file.size;
  writer_->Adopt(std::move(file));
}

void StateJournal::AppendNow(const StateBlock& block) {
  appended_bytes_ += block.records.size();
  writer_->Append(block);
}

bool StateJournal::congested() const { return writer_->unwritten_bytes > kMostUnwrittenJournalBytes; }

void StateJournal::PostGathered() {
  if (gathered_.empty()) return;
  writer_->unwritten_bytes += gathered_bytes_;
  writer_->Post(
      [blocks = std::exchange(gathered_, {}), bytes = std::exchange(gathered_bytes_, 0)](Writer& writer) {
        for (const StateBlock& block : blocks) writer.Append(block);
        writer.CountWritten(bytes);
      });
}

void StateJournal::Restart() {
  gathered_.clear();
  gathered_bytes_ = appended_bytes_ = 0;
  writer_->Post(&Writer::Restart);
}

void StateJournal::Seal(uint64_t live_bytes, std::function<void(const std::vector<File>&)> done) {
  PostGathered();
  writer_->Post([live_bytes, done = std::move(done)](Writer& writer) { done(writer.Seal(live_bytes)); });
}

}  // namespace millrace
