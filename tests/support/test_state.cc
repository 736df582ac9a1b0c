#include "tests/support/test_state.h"

#include <map>
#include <numeric>

namespace millrace {
namespace {

class MemorySpillArea final : public SpillArea {
 public:
  void Put(const StateKey& key, std::string_view value) override { values_[std::string(key.bytes)] = value; }
  void Erase(const StateKey& key) override { MILLRACE_CHECK(values_.erase(std::string(key.bytes)) == 1); }
  void Read(std::span<const StateKey> keys,
            absl::FunctionRef<void(size_t, std::string_view)> visit) override {
    for (size_t index = 0; index < keys.size(); ++index) {
      if (const auto found = values_.find(keys[index].bytes); found != values_.end())
        visit(index, found->second);
    }
  }

  void Scan(uint32_t /*key_group*/, std::string_view prefix,
            absl::FunctionRef<void(std::string_view, std::string_view)> visit) override {
    for (auto at = values_.lower_bound(prefix); at != values_.end() && at->first.starts_with(prefix);) {
      const auto [key, value] = *at++;
      visit(key, value);
    }
  }

 private:
  std::map<std::string, std::string, std::less<>> values_;
};

class MemorySpillStore final : public SpillStore {
 public:
  std::unique_ptr<SpillArea> NewArea() override { return std::make_unique<MemorySpillArea>(); }
};

}  // namespace

std::shared_ptr<StateBudget> MakeTestBudget(size_t limit) {
  return std::make_shared<StateBudget>(limit, std::make_unique<MemorySpillStore>());
}

void TestStorage::RunIo() {
  for (; !work_.empty(); work_.pop_front()) work_.front()();
}

StateJournal::Setup TestStorage::NewJournal() {
  const auto attempt = [](const std::function<void()>& work) {
    work();
    return true;
  };
  return {files, *this, fmt::format("/state/{}", journals_++), attempt, [] {}};
}

StateBackend::Saved TestStorage::Save(StateBackend& state) {
  StateBackend::Saved saved{.schemas = state.schemas(),
                            .key_groups = std::vector<uint32_t>(state.key_groups())};
  std::iota(saved.key_groups.begin(), saved.key_groups.end(), 0);
  state.Checkpoint([&](const std::vector<StateJournal::File>& sealed) {
    for (const StateJournal::File& file : sealed) saved.paths.push_back(file.path);
  });
  for (RunIo(); state.congested(); RunIo()) state.Trim();
  return saved;
}

}  // namespace millrace
